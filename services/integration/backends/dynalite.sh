# The command of a DynamoDB API container. The public Node.js image installs
# dynalite at its first start; the locally built image has it already.
command -v dynalite >/dev/null || npm install --global dynalite@4.0.0
exec dynalite --host 0.0.0.0 --port 8000 --path /data --createTableMs 0 --deleteTableMs 0 --updateTableMs 0
