# Any base with Python 3.11 or later and its venv module.
ARG BASE_IMAGE=python:3.13-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /source
RUN python3 -m venv /opt/drainage
COPY constraints.txt ./
RUN /opt/drainage/bin/pip install --no-cache-dir --requirement constraints.txt
COPY . .
# The root is read-only at run time, and importing without bytecode doubles the peak memory.
RUN /opt/drainage/bin/pip install --no-cache-dir --constraint constraints.txt . \
 && /opt/drainage/bin/pip uninstall --yes pip \
 && /opt/drainage/bin/python -m compileall -q /opt/drainage/lib

FROM ${BASE_IMAGE}
COPY --from=build /opt/drainage /opt/drainage
ENV PATH=/opt/drainage/bin:/usr/local/bin:/usr/bin:/bin
USER 65532:65532
EXPOSE 9443 8080 8081 8082
CMD ["drainage-webhook"]
