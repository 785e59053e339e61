import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { sharedKubeletFiles } from "../../../../core/node/kubelet";
import { runtimePart } from "../../../../core/node/runtime";
import { settingsOf } from "../../../support/clusters";
import { said, verdicts } from "./verdicts";

const old = { kubernetesVersion: "1.32.3" };

describe("kubelet.extraConfig", () => {
    const kubelet = (extraConfig: string) => ({ kubelet: { extraConfig } });
    verdicts(kubelet, [
        ["# nothing"],
        ["apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\ncgroupDriver: systemd\n---\n"],
        ["healthzPort: 10300\nhealthzBindAddress: 0.0.0.0\nprotectKernelDefaults: yes\nclusterDNS: [169.254.20.10]"],
        ["kubeReserved: &r { cpu: 500m, memory: 1Gi }\nsystemReserved: { <<: *r }\ncpuManagerPolicy: static"],
        ["evictionHard: { memory.available: 5% }\nmergeDefaultEvictionSettings: true"],
        ["containerRuntimeEndpoint: unix:///var/run/containerd/containerd.sock"],
        ["maxPods: lots", /^error kubelet.extraConfig: maxPods must be a whole number/],
        ["maxPods: '200'", /^error .*maxPods/],
        ["tlsCipherSuites: [{ toString: 1 }]\nclusterDNS: []", /^error .*tlsCipherSuites\[0\] must be text/],
        ["authentication:", /^warning .*authentication has no value/],
        ["resolvConf: /run/systemd/resolve/stub-resolv.conf", /^warning .*loopback/],
        ["maxPods: -1", /^error .*maxPods must be 0 or more/],
        ["maxPod: 200", /^warning .*maxPod is not known.*Did you mean maxPods\?/],
        ["max-pods: 200", /Did you mean maxPods/],
        ["maxPods:200", /^error .*not a YAML map/],
        ["logging: { formt: json }", /^warning .*logging.formt .*Did you mean format/],
        ["kubeReserved:", /^warning .*kubeReserved has no value/],
        ["mergeDefaultEvictionSettings: true", /^warning .*comes with release 1.33/, old],
        ["imageMaximumGCAge: 7d", /^error .*duration/],
        ["shutdownGracePeriod: 30", /^error .*duration/],
        ["shutdownGracePeriodCriticalPods: 10s", /^error .*shutdownGracePeriod\b/],
        ["clusterDNS: 10.3.0.10", /^error .*must be a list/],
        ["clusterDNS: [10.3.0.53]", /^warning .*dns.serviceIp/],
        ["clusterDomain: corp.local", /^warning .*clusterDomainSuffix/],
        ["containerLogMaxSize: 50MB", /^error .*quantity/],
        ["kubeReserved: { cpu: 1 }", /^error .*kubeReserved.cpu must be a quantity as text/],
        ["kubeReserved: { memory: 500m }", /^warning .*thousandths/],
        ["systemReserved: { mem: 1Gi }", /^error .*cannot be reserved/],
        ["evictionHard: { memory.available: 500Mi }", /^warning .*evictionHard .*nodefs.available.*mergeDefault/],
        ["evictionHard: { memory.available: 500Mi }", /^warning .*Add each/, old],
        ["evictionSoft: { memory.available: 1Gi }", /^error .*evictionSoftGracePeriod/],
        ["evictionSoft: { memory.free: 1Gi }", /^error .*no signal/],
        ["evictionMinimumReclaim: { nodefs.available: 1GB }", /^error .*quantity/],
        ["imageGCHighThresholdPercent: 70", /^error .*imageGCLowThresholdPercent is 80/],
        ["cpuManagerPolicy: static", /^error .*reserved CPU/],
        ["topologyManagerPolicy: BestEffort", /^error .*best-effort/],
        ["enforceNodeAllocatable: [pods, system-reserved]", /^error .*systemReservedCgroup/],
        ["featureGates: { NodeSwapp: true }", /^warning .*will not start.*Did you mean NodeSwap/],
        ["featureGates: { NodeSwap: false }", /^error .*locked to true/],
        ["healthzPort: 0", /^error .*healthzPort/],
        ["healthzPort: 10250", /^error .*taken by the kubelet/],
        ["healthzPort: 6443", /^error .*taken by apiServer.bindPort/],
        ["healthzBindAddress: 10.0.1.11", /^warning .*every node/],
        ["cgroupDriver: cgroupfs", /^error .*runtime.cgroupDriver/],
        ["apiVersion: v1", /^error .*v1beta1/],
        ["serverTLSBootstrap: true", /^warning .*servingCertificates/],
        ["containerRuntimeEndpoint: unix:///run/crio/crio.sock", /^warning .*not where containerd listens/],
        ["maxPods: 300", /^warning .*254 addresses/, { cni: "cilium", cniVersion: "1.20.5" }],
    ]);

    it("is written as the kubelet would have read it", () => {
        const text = "serializeImagePulls: no\nkubeReserved: &r { cpu: 1m }\nsystemReserved: { <<: *r }";
        const [file] = sharedKubeletFiles(settingsOf(kubelet(text)));
        assert.match(file!.content, /serializeImagePulls: false\n[^]*systemReserved:\n {2}cpu: 1m\n$/);
    });

    it("says little of many faults, and quotes no value", () => {
        const many = Array.from({ length: 2000 }, (_, index) => `key${index}: hunter2`).join("\n");
        const lines = said(kubelet(`maxPods: hunter2\n${many}`));
        assert.equal(lines.length, 27);
        assert.doesNotMatch(lines.join(), /hunter2/);
    });
});

describe("runtime.extraConfig for containerd", () => {
    const runtime = (extraConfig: string) => ({ runtime: { extraConfig } });
    const cri = (table: string, lines: string) => `[plugins."io.containerd.grpc.v1.cri"${table}]\n${lines}`;
    const mirror = cri('.registry.mirrors."docker.io"', 'endpoint = ["https://cache.example.com"]');
    const nvidia = cri(".containerd.runtimes.nvidia", 'runtime_type = "io.containerd.runc.v2"');
    verdicts(runtime, [
        [cri("", "restrict_oom_score_adj = true")],
        [cri('.registry.configs."example.com".auth', 'username = "a"\npassword = "b"')],
        [`${nvidia}\noptions = { SystemdCgroup = true, ConfigPath = "/a" }`],
        [`${cri(".registry", 'config_path = ""')}\n${mirror}`],
        ['[plugins."io.containerd.cri.v1.images"]\nuse_local_image_pull = true'],
        [mirror, /^error .*registryMirrors/],
        ["version = 3", /^error .*version must be 2/],
        ['oom_score = "-999"', /^error .*oom_score must be a whole number/],
        ["oom_score = 1.0", /^error .*oom_score must be a whole number/],
        ["SystemdCgroup = true", /^warning .*SystemdCgroup is not known/],
        ['[crio.runtime]\nlog_level = "info"', /^warning .*crio is not known/],
        [cri("", "max_concurent_downloads = 5"), /^warning .*Did you mean max_concurrent_downloads/],
        [cri("", 'image_pull_progress_timeout = "5 minutes"'), /^error .*duration/],
        [cri("", "systemd_cgroup = true"), /^warning .*cgroupDriver/],
        [cri(".containerd", 'default_runtime_name = "nvidia"'), /^error .*none of the runtimes/],
        [cri(".containerd.runtimes.runc.options", "SystemdCgroups = true"), /Did you mean SystemdCgroup\?/],
        [cri(".cni", 'bin_dir = "/usr/lib/cni"'), /^warning .*calico/],
        [cri('.registry.configs."example.com".tls', "insecure_skip_verify = true"), /^warning .*tls table/],
        [nvidia, /^warning .*nvidia.options.SystemdCgroup/],
        ["[plugins.io.containerd.grpc.v1.cri]\nenable_cdi = true", /^error .*plugins.io .*in quotes/],
        ['[plugins."io.containerd.grcp.v1.cri"]\nenable_cdi = true', /Did you mean io.containerd.grpc.v1.cri/],
        ['[plugins."io.containerd.cri.v1.images".registry]\nconfig_path = "/a"', /^warning .*not merged/],
        ['[plugins."io.containerd.gc.v1.scheduler"]\npause_threshold = 0', /^warning .*decimal point/],
        ['disabled_plugins = ["cri"]', /^error .*whole name/],
        ['disabled_plugins = ["io.containerd.grpc.v1.cri"]', /^error .*no pod runs/],
        ['[grpc]\naddress = "/run/other.sock"', /^error .*kubelet/],
        ['[debug]\nlevel = "verbose"', /^error .*debug.level/],
    ]);

    it("keeps floats and big integers as they are", () => {
        const lines = ["pause_threshold = 0.0", "mutation_threshold = 9007199254740993"];
        const text = `[plugins."io.containerd.gc.v1.scheduler"]\n${lines.join("\n")}`;
        const written = runtimePart(settingsOf(runtime(text))).files[0]!.content.split("\n");
        for (const line of [...lines, "version = 2"]) assert.ok(written.includes(line), line);
    });
});

describe("runtime.extraConfig for CRI-O", () => {
    verdicts(
        (extraConfig: string) => ({ runtime: { cri: "crio", extraConfig } }),
        [
            ['[crio.runtime]\nlog_level = "debug"\npids_limit = 9007199254740993'],
            ['[crio.runtime]\npids_limit = "1024"', /^error .*pids_limit/],
            ["[crio.runtime]\npid_limit = 1024", /^warning .*Did you mean pids_limit/],
            ['[crio.runtime]\ncgroup_manager = "cgroupfs"', /^warning .*cgroupDriver/],
            ['[crio.api]\nlisten = "/run/other.sock"', /^error .*kubelet/],
            ['[[registry]]\nlocation = "docker.io"', /^warning .*registry is not known/],
        ],
    );
});

describe("apiServer.auditPolicy", () => {
    const head = "apiVersion: audit.k8s.io/v1\nkind: Policy\nmetadata: { name: a }\n";
    verdicts(
        (rule: string) => ({ apiServer: { auditPolicy: `${head}rules:\n- &first { level: None }\n- { ${rule} }` } }),
        [
            ["<<: *first, omitManagedFields: yes, resources: [{ group: '', resources: [pods/log] }]"],
            ["level: None, resources: [{ group: '*' }]"],
            ["level: None, resources: [{ group: '*' }]", /^error .*group/, old],
            ["level: None, user: [a]", /^warning .*rules\[1\].user .*Did you mean users/],
            ["level: None, users: [no]", /^error .*users\[0\] must be text/],
            ["level: None, verbs: get", /^error .*verbs must be a list/],
            ["level: None, resources: [secrets]", /^error .*resources\[0\] must be a map/],
            ["level: None, resources: [{ group: apps/v1 }]", /^error .*without its version/],
            ["level: None, resources: [{ resources: [Secret] }]", /^warning .*matches nothing/],
            ["level: None, omitStages: [RequestRecieved]", /^error .*RequestReceived/],
            ["level: None, nonResourceURLs: [healthz]", /^error .*start with/],
            ["level: None, nonResourceURLs: [/healthz], namespaces: [a]", /^error .*two rules/],
        ],
    );
});
