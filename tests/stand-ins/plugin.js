// What the stand-ins for Pulumi's plugins share. They load only the SDK's generated protocol, to start quickly.
const grpc = require("@grpc/grpc-js");

function unary(handle) {
    return async ({ request }, callback) => {
        try {
            callback(null, await handle(request));
        } catch (error) {
            callback({ code: grpc.status.UNKNOWN, details: error.message });
        }
    };
}

/** Prints the port for the engine, and lives until the engine closes standard input. */
function serve(service, handlers) {
    const server = new grpc.Server({ "grpc.max_receive_message_length": -1 });
    server.addService(service, handlers);
    server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
        if (error) throw error;
        console.log(String(port));
    });
    process.stdin.on("end", () => process.exit()).resume();
}

module.exports = { serve, unary };
