"""A made-up sysfs tree and vendor tables, for events that this machine lacks."""
import json
from pathlib import Path

CORE_FORMATS = {
    "event": "config:0-7", "umask": "config:8-15", "edge": "config:18", "any": "config:21", "inv": "config:23",
    "cmask": "config:24-31", "offcore_rsp": "config1:0-63", "ldlat": "config1:0-15", "frontend": "config1:0-23",
}


class Machine:
    """Fill it in, then pass machine.env to perch or perf."""

    def __init__(self, root="machine"):
        self.root = Path(root).resolve()
        self.env = {"SYSFS_PATH": str(self.root / "sys"), "PERCH_EVENTS_DIR": "", "PERF_CPUID": ""}
        (self.root / "sys/bus/event_source/devices").mkdir(parents=True)
        for state in ("online", "possible", "present"):
            self.write(f"sys/devices/system/cpu/{state}", "0-3")

    def write(self, path, text):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
        return path

    def pmu(self, name, number, formats=CORE_FORMATS, events=None, **files):
        files = {"type": number, **files, **{f"format/{term}": bits for term, bits in formats.items()},
                 **{f"events/{event}": terms for event, terms in (events or {}).items()}}
        for file, text in files.items():
            self.write(f"sys/bus/event_source/devices/{name}/{file}", text)
        return self

    def mapfile(self, arch, *rows):
        """Each row is (pattern, folder)."""
        self.env["PERCH_EVENTS_DIR"] = str(self.root / "events")
        lines = ["Family-model,Version,Filename,EventType", *(f"{cpu},v1,{folder},core" for cpu, folder in rows)]
        return self.write(f"events/{arch}/mapfile.csv", "\n".join(lines))

    def table(self, path, entries):
        return self.write(f"events/{path}", json.dumps(entries, indent=1))

    def intel_table(self, entries):
        self.mapfile("x86", ("GenuineIntel-6-FE", "madeup"))
        self.env["PERF_CPUID"] = "GenuineIntel-6-FE-2"
        return self.table("x86/madeup/pipeline.json", entries)


def encode(perch, *events, env=None):
    """(PMU, type, config, config1, config2) for each event that the texts give."""
    rows = [line.split("\t") for line in perch("list", "--encode", *events, env=env).stdout.splitlines()]
    return [(pmu, int(number), *(int(config, 16) for config in configs)) for _, pmu, number, *configs in rows]


def refusal(perch, event, env=None, status=129):
    done = perch("list", "--encode", event, env=env, status=status)
    assert done.stdout == ""
    return done.stderr
