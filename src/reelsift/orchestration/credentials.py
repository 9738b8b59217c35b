"""The login and the keys of a private Airflow: made once, and readable by their owner alone."""

import base64
import secrets
from pathlib import Path
from typing import NamedTuple

from reelsift.files import read_json, write_json

USER = "admin"
# Each service would otherwise make up its own, and they would not trust one another.
KEYS = ("AIRFLOW__API_AUTH__JWT_SECRET", "AIRFLOW__API__SECRET_KEY")
FERNET_KEY = "AIRFLOW__CORE__FERNET_KEY"


class Credentials(NamedTuple):
    password: str
    environment: dict[str, str]


def of(home: Path) -> Credentials:
    passwords = home / "passwords.json"
    login = _kept(passwords, {USER: secrets.token_hex(8)})
    keys = _kept(
        home / "keys.json",
        {name: secrets.token_urlsafe(64) for name in KEYS}
        | {FERNET_KEY: base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()},
    )
    manager = {
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": f"{USER}:admin",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": "false",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(passwords),
    }
    return Credentials(login[USER], keys | manager)


def _kept(path: Path, fresh: dict[str, str]) -> dict[str, str]:
    if not path.exists():
        write_json(path, fresh)
    path.chmod(0o600)
    return read_json(path)
