"""Run the main job on a SLURM cluster. Needs the `cluster` extra on every node.

Start this on a node that may submit jobs. Each of five jobs brings three workers, one for each of
the fifteen individuals. Set the queue and the account to your site's.
"""

from dask_jobqueue import SLURMCluster

from evolution import evolve

if __name__ == "__main__":
    with SLURMCluster(
        cores=3,
        processes=3,
        memory="4GB",
        walltime="01:00:00",
        # Workers retire before SLURM ends their job, and `adapt` replaces them.
        worker_extra_args=["--lifetime", "55m", "--lifetime-stagger", "4m"],
    ) as cluster:
        cluster.adapt(minimum_jobs=5, maximum_jobs=5)
        result = evolve("runs/slurm", generations=250, scheduler=cluster.scheduler_address)
    print(result.summary["fitness"])
