# Tardy's deployments. `tardy up` registers them, and so does `prefect deploy --all` once the
# pools named here exist. See docs/operations.md.
name: tardy

definitions:
  pool: &pool
    name: tardy
  gpu_pool: &gpu_pool # Name a pool whose workers have GPUs, and the workspace at the same path.
    name: tardy

deployments:
  - name: pipeline
    entrypoint: flows.deployed.pipeline
    work_pool: *pool

  - name: nightly
    entrypoint: flows.deployed.nightly
    work_pool: *pool
    schedules:
      - cron: "0 2 * * *"
        slug: nightly
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW

  - name: generate-and-label
    description: Generate a profile's instances, label them and validate the labels.
    entrypoint: flows.deployed.pipeline
    parameters:
      only: [generate, label, validate]
    work_pool: *pool

  - name: train
    description: Resample and train on what generate-and-label made for this profile and seed.
    entrypoint: flows.deployed.pipeline
    parameters:
      only: [resample, train]
    tags: [training]
    work_pool: *gpu_pool

  - name: evaluate
    description: Evaluate what train made for this profile and seed, and draw the charts.
    entrypoint: flows.deployed.pipeline
    parameters:
      only: [evaluate, publish]
    work_pool: *pool

  - name: experiment
    entrypoint: flows.deployed.experiment
    work_pool: *pool

  - name: solve-folder
    entrypoint: flows.deployed.solve_folder
    work_pool: *pool

  - name: challenger
    entrypoint: flows.deployed.challenger
    tags: [training]
    work_pool: *gpu_pool
