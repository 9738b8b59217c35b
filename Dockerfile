# One image for Airflow and Spark, so that driver and workers share Python and every package.
FROM python:3.14-slim-bookworm

# Java's folder is named for the CPU type; the link gives amd64 and arm64 one JAVA_HOME.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openjdk-17-jre-headless procps \
    && rm -rf /var/lib/apt/lists/* \
    && ln -s "/usr/lib/jvm/java-17-openjdk-$(dpkg --print-architecture)" /opt/java
ENV JAVA_HOME=/opt/java UV_SYSTEM_PYTHON=1 UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1

WORKDIR /opt/reelsift
COPY pyproject.toml requirements.lock ./
RUN pip install --no-cache-dir --constraint requirements.lock uv \
    && uv pip install --constraint requirements.lock --requirement pyproject.toml --extra postgres
COPY . .
RUN uv pip install --no-deps --editable .

# A new volume takes the owner and mode of the folder that it is mounted on.
RUN useradd --create-home --uid 1000 reelsift && install -d -o reelsift -m 700 /workspace
USER reelsift
WORKDIR /home/reelsift
ENV REELSIFT_WORKSPACE=/workspace
