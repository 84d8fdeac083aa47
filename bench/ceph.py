"""A large C++ program to sample: Ceph's map tools, which need no network and no daemon.

Most of their code is in libceph-common, whose DWARF unpacks to over 200 MB.
"""
import shutil
import subprocess
from pathlib import Path

TOOLS = ["crushtool", "osdmaptool"]
WORK = """
set -e
PATH=$PWD/ceph:$PATH
cd ceph
crushtool --build --num_osds 10000 host straw2 10 rack straw2 10 root straw2 0 -o crush
crushtool -d crush -o crush.txt
crushtool -c crush.txt -o crush
crushtool -i crush --dump
osdmaptool --createsimple 200 --with-default-pool --clobber osdmap
osdmaptool osdmap --mark-up-in --test-map-pgs-dump
osdmaptool osdmap --mark-up-in --upmap upmap --upmap-max 20
osdmaptool osdmap --dump json-pretty
osdmaptool osdmap --tree
"""


def is_installed() -> bool:
    status = ["dpkg-query", "-W", "-f", "${Status}", "librados2-dbg"]
    return bool(shutil.which(status[0])) and subprocess.run(status, capture_output=True).stdout.endswith(b" installed")


def fetch() -> None:
    """Into ./ceph, each tool beside its debug file. Installing their package would start a daemon."""
    folder, unpacked = Path("ceph"), Path("ceph-packages")
    if folder.exists():
        return
    (unpacked / "tools").mkdir(parents=True, exist_ok=True)
    subprocess.run("apt-get -qq download ceph-base ceph-base-dbg".split(), cwd=unpacked, check=True)
    for package in unpacked.glob("*.deb"):
        subprocess.run(["dpkg", "-x", package, unpacked], check=True)
    for tool in (unpacked / "usr/bin" / name for name in TOOLS):
        build_id = subprocess.check_output(["readelf", "-n", tool], text=True).split("Build ID: ")[1].split()[0]
        for file in tool, unpacked / f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug":
            shutil.copy(file, unpacked / "tools")
    (unpacked / "tools").rename(folder)
    shutil.rmtree(unpacked)
