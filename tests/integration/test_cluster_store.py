"""The store's own tests, on PostgreSQL."""

import os
import subprocess

from programs import BUILD


def test_the_stores_unit_tests_pass(database, postgres):
    done = subprocess.run([BUILD / "tests/unit/server/test_store"], capture_output=True, text=True,
                          env={**os.environ, "TIMBRE_TEST_STORE_URL": database})
    assert done.returncode == 0, done.stdout + done.stderr
    assert postgres.sql("SELECT count(*) FROM opt_outs", database) != "0"
