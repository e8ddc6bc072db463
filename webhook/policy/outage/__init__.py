"""The state machine of an outage, which is one node's whole time out of service.

Read `transitions` first: it has the table of states and events. `events` finds the events that
come from outside, such as a cancel or a closing window. `handlers` has one function for each state,
`work` has one file for each kind of work on a drained node, and `machine` runs them. `tasks` says
how a pod is started once, and only once.

A window closes in mid-drain. The roll wrote that time on the Drainage when it made it, and
`events.window_closed` finds that it has passed. The sidecar hands `events.stop_message` to the
drain, which `drain/decide.py` then ends as Cancelled. The table takes Draining to PutOff, and the
next step uncordons the node, unless it is to stay cordoned. PutOff sets `again`, so the roll lists
the node as Waiting for the next window. If the window closes between a task and its reboot, the
outage goes to AwaitingWindow instead, and keeps its cordon.

A failed node is resumed. A resume raises a count on the roll, and `resuming` finds that it differs
from the count at the failure. There are three outcomes:

- If no work was done, the outage goes to Retrying, and the roll makes a new Drainage.
- If some work ended well, the outage goes to Working and on from there. Nothing is repeated.
- If a task or a command failed, the outage stays Failed, as only `--rerun` may run that again.
"""
