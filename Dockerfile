ARG BASE=python:3.12-slim

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
# The dependencies come first, so that a change to the code does not install them again.
COPY requirements.txt .
RUN python -m venv /opt/gnb && /opt/gnb/bin/pip install --requirement requirements.txt
COPY . .
RUN /opt/gnb/bin/pip install --no-deps . && /opt/gnb/bin/pip check
# The wheel leaves the name `app` to its users. In here it is ours, for `uvicorn app.main:app`.
RUN install -D -m 644 app/main.py "$(echo /opt/gnb/lib/python*/site-packages)/app/main.py"

FROM ${BASE}
COPY --from=build /opt/gnb /opt/gnb
RUN groupadd --gid 10001 gnb && useradd --uid 10001 --gid gnb --create-home gnb
# For the prediction log. A new volume that is mounted here takes this owner and mode.
RUN install -d -o gnb -g gnb -m 700 /srv/logs
# A number, since Kubernetes cannot tell from a name that the user is not root.
USER 10001:10001
# The registry is ./models, so /srv/models. Until there is one, the examples are served.
WORKDIR /srv
ENV PATH=/opt/gnb/bin:$PATH GNB_HOST=0.0.0.0 GNB_PORT=8000
EXPOSE 8000
# http.client, unlike urllib, is not led astray by HTTP_PROXY.
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s CMD ["python", "-c", \
    "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['GNB_PORT'])); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["gnb"]
CMD ["serve"]
