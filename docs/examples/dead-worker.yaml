# Hands a run to another worker once its heartbeats have stopped. Create it with:
#   prefect automation create --from-file dead-worker.yaml
name: Resume runs whose worker died
trigger:
  type: event
  posture: Proactive
  match:
    prefect.resource.id: prefect.flow-run.*
  match_related:
    prefect.resource.role: work-pool
    prefect.resource.name: sortie
  after: [prefect.flow-run.heartbeat]
  expect: [prefect.flow-run.*]
  for_each: [prefect.resource.id]
  threshold: 1
  within: 75
actions:
  - type: change-flow-run-state
    state: SCHEDULED
    name: AwaitingRetry
    message: Its worker stopped sending heartbeats.
