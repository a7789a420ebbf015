import pytest

from specrec.errors import InputError
from specrec.launch import snakemake_options
from specrec.planning.processes import lift_default_rate_limit


def test_on_slurm_cores_stay_local_and_one_groups_size_leaves_the_others():
    pytest.importorskip("snakemake_executor_plugin_slurm")
    _, options = snakemake_options([], ["--group-components", "scores=48"], cores=16, slurm=True)
    assert (options.cores, options.local_cores) == (1, 16)
    assert (options.group_components["scores"], options.group_components["rankings"]) == (48, 12)


@pytest.mark.parametrize(("words", "kept"), [([], False), (["--max-jobs-per-timespan=5/1s"], True)])
def test_only_a_rate_limit_of_the_users_own_is_kept(words, kept):
    _, options = snakemake_options([], words, cores=1, slurm=False)
    lift_default_rate_limit(options)
    assert (options.max_jobs_per_timespan is not None) == kept


def test_a_word_that_snakemake_refuses_is_named():
    with pytest.raises(InputError, match="--no-such"):
        snakemake_options([], ["--no-such"], cores=1, slurm=False)
