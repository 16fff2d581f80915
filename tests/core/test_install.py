"""The package as users get it, away from the checkout."""

import subprocess
import sys

import pytest

from support import AS_OF, ROOT, orders, past, require

pytestmark = pytest.mark.servers


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_with_no_extras_writes_a_report(desk, origin):
    if origin == "wheel":
        call(sys.executable, "-m", "build", "--outdir", desk.root / "dist", ROOT)
        (package,) = desk.root.glob("dist/*.whl")
    else:
        require((ROOT / ".git").exists(), "a git checkout")
        package = f"git+{ROOT.as_uri()}"
    call(sys.executable, "-m", "venv", desk.root / "env")
    call(desk.root / "env/bin/pip", "install", package)
    desk.one(past() + orders(rows=70))
    assert "Use orders with care" in call(desk.root / "env/bin/reportgen", "run", "--as-of", AS_OF, cwd=desk.root)
    assert "70 rows" in (desk.root / f"reports/{AS_OF[:10]}/report.html").read_text()
