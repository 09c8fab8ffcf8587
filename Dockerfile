FROM python:3.13-slim AS build
WORKDIR /src
COPY . .
# A few dependencies have no wheel for some processors, and are compiled here.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends g++ && rm -rf /var/lib/apt/lists/*
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /src/dist . \
    && python -m venv /opt/alto \
    && /opt/alto/bin/pip install --no-cache-dir --constraint constraints.txt "$(ls /src/dist/*.whl)[redis]"

FROM python:3.13-slim
COPY --from=build /opt/alto /opt/alto
RUN useradd --create-home --uid 1000 alto && install -d -o alto -g alto -m 700 /data /var/cache/alto
USER 1000
WORKDIR /home/alto
# ALTO_HOST tells Alto that others can reach it, so that without a password it asks for a token.
ENV PATH=/opt/alto/bin:$PATH \
    ALTO_DATA_DIR=/data \
    ALTO_HOST=0.0.0.0 \
    NUMBA_CACHE_DIR=/var/cache/alto
# Compiled for this processor. On another kind, numba compiles again into the same folder.
RUN python -c "import alto_dashboard.preload, alto_core.maps.warm as maps; maps.warm()"
VOLUME /data
EXPOSE 8050
HEALTHCHECK --start-period=60s --timeout=10s CMD ["python", "-c", "import os, posixpath, urllib.request as web; web.build_opener(web.ProxyHandler({})).open('http://127.0.0.1:8050' + posixpath.join('/', os.getenv('ALTO_URL_PREFIX', ''), 'api/health'))"]
CMD ["gunicorn", "alto_dashboard.factory:create_app()", "--bind=0.0.0.0:8050", "--workers=2", "--threads=8"]
