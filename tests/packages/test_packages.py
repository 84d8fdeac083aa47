"""Each way of installing perch, from a clone, gives one that records and reports. It builds several times."""
import subprocess
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
GUEST = ROOT.parent / "shared/tools/arm64-guest"
PROFILE = ("{perch} record -e cpu-clock:u --call-graph dwarf -o perf.data {program} >/dev/null && "
           "{perch} report --stdio -i perf.data")


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source") / "perch"
    run("git", "clone", "-q", ROOT.as_uri(), folder)
    return folder


def assert_it_profiles(perch, folder):
    run("gcc", "-O2", ROOT / "examples/primes.c", "-o", folder / "primes")
    assert "count_by_division" in run("sh", "-c", PROFILE.format(perch=perch, program="./primes"), cwd=folder)


def test_make_install_heeds_prefix_and_destdir(clone, tmp_path):
    run("make", "install", "PREFIX=/opt/tools", f"DESTDIR={tmp_path}/stage", cwd=clone)
    prefix = tmp_path / "stage/opt/tools"
    assert_it_profiles(prefix / "bin/perch", tmp_path)
    assert [path.name for path in (prefix / "bin").iterdir()] == ["perch"]
    assert run(prefix / "libexec/perch/perf", "--version").startswith("perf version 7.3.0")
    for name in ("man/man1/perch-record.1", "bash-completion/completions/perch", "zsh/site-functions/_perch",
                 "fish/vendor_completions.d/perch.fish", "doc/perch/docs/stacks.md"):
        assert (prefix / "share" / name).stat().st_size > 100


def test_the_debian_package_works_and_leaves_perf_alone(clone, tmp_path):
    run("make", "deb", cwd=clone)
    package, = (clone / "build").glob("perch_*.deb")
    assert "libelf1" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert not (tmp_path / "root/usr/bin/perf").exists()
    assert_it_profiles(tmp_path / "root/usr/bin/perch", tmp_path)
    libraries = next((tmp_path / "root").rglob("libperch.a")).parent
    for linkage in ("-l:libperch.so", "-l:libperch.a"):
        private = run("pkg-config", "--static", "--libs-only-l", libraries / "pkgconfig/libperch.pc").split()[1:]
        run("gcc", "-Iinclude", "share/doc/perch/examples/count_region.c", f"-L{libraries}", f"-Wl,-rpath,{libraries}",
            linkage, *private, "-o", tmp_path / "count", cwd=tmp_path / "root/usr")
        assert "page-faults:u" in run(tmp_path / "count")


def test_the_source_archive_gives_a_static_build(clone, tmp_path):
    run("make", "dist", cwd=clone)
    with tarfile.open(next((clone / "build").glob("perch-*.tar.gz"))) as archive:
        archive.extractall(tmp_path)
    source = next(tmp_path.glob("perch-*"))
    assert "debuginfod: [ OFF ]" in run("make", "static", cwd=source)
    assert "INTERP" not in run("readelf", "--segments", source / "build-static/perch")
    assert_it_profiles(source / "build-static/perch", tmp_path)


def test_the_static_arm64_build_works_on_an_old_kernel(clone, tmp_path):
    if not GUEST.exists():
        pytest.skip(f"{GUEST} is absent")
    run(clone / "scripts/cross-arm64", run(GUEST, "--sysroot").strip(), clone / "build-arm64", "-Dstatic=true",
        "-Ddebug=false", "-Db_lto=false")
    (clone / "build-arm64/perch").rename(tmp_path / "perch")
    run("aarch64-linux-gnu-gcc", "-O2", ROOT / "tests/programs/deep.c", "-o", tmp_path / "deep")
    assert "descend" in run(GUEST, tmp_path, "sh", "-c", PROFILE.format(perch="./perch", program="./deep 2 50"))
