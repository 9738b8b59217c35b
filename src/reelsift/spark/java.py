"""Find a Java that Spark runs on. Run as a module, install one if there is none."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil

from reelsift.errors import ReelsiftError

SUPPORTED = (17, 21)
OWN_PREFIX = Path(sys.prefix) / "java"
OWN_HOME = OWN_PREFIX / "lib" / "jvm"


def select() -> str:
    """Point the environment to a Java that Spark runs on and give its path, or say why not."""
    if OWN_HOME.is_dir():
        os.environ["JAVA_HOME"] = str(OWN_HOME)
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(Path(home, "bin", "java") if home else "java")
    if not java:
        found = f"JAVA_HOME ({home}) holds no Java" if home else "none was found"
    elif (version := _major_version(java)) in SUPPORTED:
        return java
    else:
        found = f"{java} is Java {version}" if version else f"{java} does not start"
    raise ReelsiftError(
        f"Spark needs Java 17 or 21, and {found}. Point JAVA_HOME to one, "
        f"or install one with: {sys.executable} -m reelsift.spark.java"
    )


def memory(java: str) -> int:
    """The bytes that this machine has, or fewer if Java finds that its container has a limit."""
    # Given a share of the memory, Java works out the whole and shows it as MaxRAM.
    probe = [java, "-XX:MaxRAMPercentage=25", "-XX:+PrintFlagsFinal", "-version"]
    flags = subprocess.run(probe, capture_output=True, text=True).stdout
    limits = map(int, re.findall(r" MaxRAM += (\d+)", flags))
    return min([psutil.virtual_memory().total, *limits])


def _major_version(java: str) -> int | None:
    try:
        banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    except OSError:
        return None
    version = re.search(r'version "(?:1\.)?(\d+)', banner)
    return int(version[1]) if version else None


async def _install() -> None:
    import rattler

    packages = await rattler.solve(
        ["conda-forge"], ["openjdk 21.*"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(packages, OWN_PREFIX, show_progress=False)


if __name__ == "__main__":
    import asyncio

    try:
        select()
    except ReelsiftError:
        print(f"Installing OpenJDK 21 into {OWN_PREFIX}")
        asyncio.run(_install())
        select()
