"""The worker processes: a full queue, and workers that die."""

import asyncio
import pickle
import subprocess
import sys

import psutil

from pyuima.gui.pool import Pool
from pyuima.gui.script import Code, Job, Step, Stopped
from pyuima.gui.worker import SLOW_STEP, Request

ENDLESS = r'print("\rWaiting: ") or __import__("time").sleep(600)'


def request(code, folder):
    return Request(Job((Step("value", Code(code)),), facts="value"), folder)


def test_a_job_waits_its_turn_and_outlives_the_death_of_the_one_before(tmp_path):
    slow = request(f'__import__("time").sleep({SLOW_STEP}) or __import__("os").getpid()', tmp_path)

    async def run():
        pool, heard = Pool(size=1), asyncio.Queue()
        try:
            process = (await pool.run(slow)).facts
            first = asyncio.create_task(pool.run(request(ENDLESS, tmp_path), heard.put))
            while (await heard.get()).label != "Waiting":
                pass
            second = asyncio.create_task(pool.run(slow, heard.put))
            assert (await heard.get()).label == "Waiting for other jobs to end"
            psutil.Process(process).kill()
            assert isinstance(await first, Stopped)
            # The new worker finds what the dead one had computed.
            assert (await second).facts == process
        finally:
            await pool.close()

    asyncio.run(run())


def test_a_worker_ends_with_its_server_in_the_midst_of_a_job(tmp_path):
    command = [sys.executable, "-c", "from pyuima.gui.worker import main; main()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        try:
            worker.stdin.write(pickle.dumps(request(ENDLESS, tmp_path)))
            worker.stdin.flush()
            while pickle.loads(worker.stdout.read(int.from_bytes(worker.stdout.read(8)))) != ("Waiting", None):
                pass
            worker.stdin.close()
            assert worker.wait(60) == 0
        finally:
            worker.kill()
