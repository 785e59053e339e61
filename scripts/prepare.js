// npm runs this when it packs the package, or installs it from a Git URL or a folder. A folder may be a fresh clone,
// which has no compiler yet.
require("./setup").installAndBuild();
