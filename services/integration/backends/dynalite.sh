# The command of a DynamoDB API container. The public Node.js image installs
# dynalite at its first start; the locally built image has it already.
command -v dynalite >/dev/null || npm install --global dynalite@4.0.0
# dynalite would die of a client that hangs up in the middle of a request.
exec node --import 'data:text/javascript,process.on("uncaughtException", e => { if (e.code != "ECONNRESET") throw e })' \
	"$(command -v dynalite)" --host 0.0.0.0 --port 8000 --path /data --createTableMs 0 --deleteTableMs 0 --updateTableMs 0
