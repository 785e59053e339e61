// Preloaded, it holds a process before one call of Node's own modules, until a test lets it go. It changes no result.
const fs = require("node:fs");
const path = require("node:path");

const { call, argument, at = 0, program = "", folder } = JSON.parse(process.env.HOLD);
const [name, method] = call.split(".");
const owner = require(`node:${name}`);
const original = owner[method];

if (process.argv[1]?.includes(program)) {
    owner[method] = (...args) => {
        if (new RegExp(argument).test(String(args[at])) && fs.existsSync(folder)) {
            fs.closeSync(fs.openSync(path.join(folder, "held"), "w"));
            while (fs.existsSync(folder) && !fs.existsSync(path.join(folder, "released"))) {
                Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
            }
        }
        return original(...args);
    };
}
