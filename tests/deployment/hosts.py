"""Several hosts on one machine: each has its own network, processes, name and home folder.

They are joined by a bridge in a namespace of its own, and have no route to anything else.
"""

import os
import secrets
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from tests.deployment.harness import PATIENCE, environment, family, kill

ISOLATED = ["unshare", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
BOOT = """
mount --bind "$1/hosts" /etc/hosts
mount --bind "$1/$2" "$HOME"
echo "$2" > /proc/sys/kernel/hostname
cd "$HOME"
shift 2
"$@"
"""


class Hosts:
    def __init__(self, folder, namespaces):
        self.folder, self._namespaces, self._started = folder, namespaces, []
        self.home = folder / "home"  # the same path on every host, and another folder on each

    def start(self, host, command, **variables):
        own = {"HOME": str(self.home), "TMPDIR": str(self.home)}
        # Java names a file in /tmp after its process id, which other hosts have too.
        own["JAVA_TOOL_OPTIONS"] = f"-Djava.io.tmpdir={self.home} -XX:-UsePerfData"
        inside = ["ip", "netns", "exec", self._namespaces[host], *ISOLATED]
        with (self.folder / f"{host}.log").open("a") as log:
            process = subprocess.Popen(
                [*inside, "sh", "-ec", BOOT, "boot", self.folder, host, *command],
                env=environment(**own | variables),
                stdout=log,
                stderr=log,
            )
        self._started.append(process)
        return process

    def curl(self, host, url, data=None):
        """What a page says, as seen from that host. Empty if it does not answer."""
        code = (
            "import sys, urllib.request as web; data = sys.argv[2].encode() or None; "
            "print(web.urlopen(sys.argv[1], data, timeout=60).read().decode())"
        )
        inside = ["ip", "netns", "exec", self._namespaces[host]]
        command = [*inside, "python", "-c", code, url, data or ""]
        return subprocess.run(command, env=environment(), capture_output=True, text=True).stdout

    def address(self, host):
        return f"10.0.0.{list(self._namespaces).index(host) + 1}"

    def unplug(self, process):
        """As in a power cut: nothing on its host gets to say goodbye."""
        kill(family(process.pid))
        process.wait(PATIENCE)

    def close(self):
        for process in self._started:
            if process.poll() is None:
                self.unplug(process)


@contextmanager
def joined(folder, names):
    if os.geteuid() != 0 or not (shutil.which("ip") and shutil.which("unshare")):
        pytest.skip("making hosts needs root, iproute2 and unshare")
    if subprocess.run([*ISOLATED, "--net", "true"], capture_output=True).returncode:
        pytest.skip("this machine does not allow new namespaces")
    switch = f"reelsift-{secrets.token_hex(3)}"
    namespaces = {name: f"{switch}-{name}" for name in names}
    hosts = Hosts(folder, namespaces)
    with ExitStack() as stack:
        for namespace in (switch, *namespaces.values()):
            _ip(f"netns add {namespace}")
            stack.callback(_ip, f"netns delete {namespace}")
        _ip(f"-n {switch} link add name hub up type bridge")
        for port, (name, own) in enumerate(namespaces.items()):
            _ip(f"-n {switch} link add p{port} up master hub type veth peer eth0 netns {own}")
            _ip(f"-n {own} address add {hosts.address(name)}/24 dev eth0")
            _ip(f"-n {own} link set eth0 up")
            _ip(f"-n {own} link set lo up")
        for name in ("home", *names):
            (folder / name).mkdir(parents=True)
        lines = ["127.0.0.1 localhost", *(f"{hosts.address(name)} {name}" for name in names)]
        (folder / "hosts").write_text("\n".join([*lines, ""]))
        stack.callback(hosts.close)
        yield hosts


def _ip(words):
    subprocess.run(["ip", *words.split()], check=True)
