"""Where flows run: Prefect's servers, the worker, the deployments and a Dask cluster."""
