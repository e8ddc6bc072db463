"""The admission webhook: AdmissionReview in and out, the Flask app, and its server."""
