# Runs one job of a project under stock Prefect workers. Deploy it with:
#   prefect deploy --all --prefect-file prefect.yaml
name: sortie
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $PROJECT_FOLDER }}"

deployments:
  - name: nightly
    # Or .runbook, .fetch, .chain, .script
    entrypoint: sortie.flows.files.job
    parameters:
      project: "."
      name: nightly
      # Nobody is at a worker to approve its scripts.
      "yes": true
    schedules:
      - cron: "0 2 * * *"
    work_pool:
      name: sortie
      job_variables:
        env:
          PREFECT_FLOWS_HEARTBEAT_FREQUENCY: "30"
