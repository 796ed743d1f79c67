web: python app.py --host 0.0.0.0 --port ${PORT:-8050} --no-browser
worker: python -m oddsift worker
