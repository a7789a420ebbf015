import pytest

from specrec.errors import InputError
from specrec.launch import snakemake_options


def test_on_slurm_cores_stay_local_and_one_groups_size_leaves_the_others():
    pytest.importorskip("snakemake_executor_plugin_slurm")
    _, options = snakemake_options([], ["--group-components", "scores=48"], cores=16, slurm=True)
    assert (options.cores, options.local_cores) == (1, 16)
    assert (options.group_components["scores"], options.group_components["rankings"]) == (48, 12)


def test_a_word_that_snakemake_refuses_is_named():
    with pytest.raises(InputError, match="--no-such"):
        snakemake_options([], ["--no-such"], cores=1, slurm=False)
