import asyncio
import signal
import subprocess
import time

import pytest

from tests.support.step_context import eventually
from tickwork.model.errors import StepError
from tickwork.steps.processes.guardian import LeaseGuardian


def test_a_process_lives_while_the_lease_is_renewed_and_is_killed_with_no_help_from_the_worker():
    async def main():
        guardian = LeaseGuardian(None)
        # Twice, since the shell exits once it has acted.
        for _ in range(2):
            guardian.renew(60)
            with subprocess.Popen(["sleep", "60"], start_new_session=True) as job, guardian.guarding(job.pid):
                shell = guardian.process
                time.sleep(0.05)
                guardian.renew(60)
                time.sleep(0.05)
                assert job.poll() is None
                guardian.renew(0.05)
                assert job.wait(30) == -signal.SIGKILL
            await eventually(lambda shell=shell: shell.returncode is not None)
            with pytest.raises(StepError, match="lease ran out"):
                guardian.announce()
        await guardian.close()

    asyncio.run(main())
