FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/nightdesk \
    && /opt/nightdesk/bin/pip install --no-cache-dir -c constraints.txt ".[bedrock,otel,vertex]"

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 nightdesk
COPY --from=build /opt/nightdesk /opt/nightdesk
ENV PATH=/opt/nightdesk/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/nightdesk
EXPOSE 8000
CMD ["nightdesk", "serve", "--host", "0.0.0.0", "--port", "8000"]
