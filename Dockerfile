FROM python:3.11-slim-bookworm

RUN pip install --no-cache-dir 'uv>=0.14,<0.15'
WORKDIR /opt/clicksift

COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-cache --no-dev --extra cluster --no-install-project
COPY . .
RUN uv sync --locked --no-cache --no-dev --extra cluster --no-editable

# Group 0 may write, so that the containers can run as the owner of the project folder.
RUN install -d -m 775 -g 0 /opt/airflow /opt/airflow/logs /var/cache/clicksift
ENV PATH=/opt/clicksift/.venv/bin:$PATH HOME=/opt/airflow USER=clicksift
WORKDIR /opt/airflow
USER 1000:0
