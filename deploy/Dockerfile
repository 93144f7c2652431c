# From the repository's root: docker build --file deploy/Dockerfile --target worker .
FROM python:3.15-slim AS base
RUN apt-get update && apt-get install --yes --no-install-recommends postgresql-client \
    && rm -r /var/lib/apt/lists
RUN useradd --create-home sommelier && install -d -o sommelier -m 700 /data
ENV SOMMELIER_HOME=/data HF_HOME=/data/huggingface PIP_NO_CACHE_DIR=1 PIP_ONLY_BINARY=:all:
COPY requirements.lock deploy/bot-only.txt /src/
RUN pip install --constraint /src/requirements.lock --requirement /src/bot-only.txt "psycopg[binary]"
VOLUME /data
WORKDIR /data
ENTRYPOINT ["sommelier"]

# No torch, so it needs SOMMELIER_WORKER__URL.
FROM base AS bot
COPY . /src
RUN pip install --no-deps /src
USER sommelier
CMD ["run"]

# Everything. With the command `run`, it is bot and worker in one.
FROM base AS worker
COPY . /src
RUN pip install --constraint /src/requirements.lock /src
USER sommelier
CMD ["worker", "--host", "0.0.0.0"]
