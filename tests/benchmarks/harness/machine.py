"""The hardware and the versions behind a table."""

import os
import re
import subprocess
import sys
from pathlib import Path

from harness import build

CORES = len(os.sched_getaffinity(0))
CPUINFO = Path("/proc/cpuinfo").read_text()
HAS_AVX512 = "avx512f" in CPUINFO
PACKAGES = {
    "dal": "oneDAL",
    "scikit-learn": "scikit-learn",
    "libfaiss": "FAISS",
    "nanoflann": "nanoflann",
    "pykdtree": "pykdtree",
    "libsvm": "LIBSVM",
    "pyarrow": "Arrow",
    "pandas": "pandas",
}


def first_line(*command: str) -> str:
    return subprocess.check_output(command, text=True).splitlines()[0]


def conda_version(package: str) -> str:
    return next(Path(sys.prefix, "conda-meta").glob(f"{package}-[0-9]*.json")).stem.rsplit("-", 2)[1]


def describe(peers: set[str]) -> str:
    """Names the processor, the compiler, and the versions of Eigen and of the libraries in `peers`."""
    cpu = dict(re.findall(r"^(.+?)\s*: (.*)$", CPUINFO, re.MULTILINE))
    isa = "AVX-512" if HAS_AVX512 else "AVX2" if "avx2" in CPUINFO else "no AVX2"
    versions = [f"{name} {conda_version(package)}" for package, name in PACKAGES.items() if name in peers]
    if "LIBLINEAR" in peers:
        macros = subprocess.check_output([build.COMPILER, "-E", "-dM", "-include", "linear.h", "-xc", os.devnull])
        versions.append("LIBLINEAR " + re.findall(r"LIBLINEAR_VERSION (\d+)", macros.decode())[0])
    versions += [
        f"OpenBLAS {conda_version('libopenblas')}",
        f"Eigen {first_line('pkg-config', '--modversion', 'eigen3')}",
    ]
    return (
        f"{CORES} cores of {cpu['model name']} (family {cpu['cpu family']}, model {cpu['model']}, {isa}); "
        f"{first_line(build.COMPILER, '--version')} at `{' '.join(build.DISCERN_FLAGS)}`; {', '.join(versions)}."
    )
