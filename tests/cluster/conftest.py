import pytest
from distributed import Client, LocalCluster


@pytest.fixture(scope="module")
def workers():
    """Two worker processes, shared since they take seconds to start."""
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        yield cluster


@pytest.fixture
def client(workers):
    with Client(workers) as client:
        yield client
