web: waitress-serve --port=${PORT:-8050} --threads=16 app:server
