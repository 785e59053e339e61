// Preloaded, this answers the SDK's request for Pulumi's installer with $INSTALLER_SCRIPT, or fails as if offline.
globalThis.fetch = async () => {
    if (process.env.INSTALLER_SCRIPT === undefined) throw new Error("fetch failed");
    return new Response(process.env.INSTALLER_SCRIPT);
};
