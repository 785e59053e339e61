/** What nodes download. Like every default version, these never move. */
export const programVersions = {
    containerd: "2.3.4",
    runc: "1.4.3",
    crun: "1.17",
    youki: "0.5.7",
    cniPlugins: "1.9.1",
};
