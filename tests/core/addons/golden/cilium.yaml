# manifests/cilium/namespace.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: cilium-secrets
---
# manifests/cilium/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cilium
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cilium
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  - nodes
  - pods
  - services
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - networking.k8s.io
  resources:
  - networkpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cilium.io
  resources:
  - ciliumbgpadvertisements
  - ciliumbgpnodeconfigs
  - ciliumbgppeerconfigs
  - ciliumclusterwidenetworkpolicies
  - ciliumnetworkpolicies
  - ciliumcidrgroups
  - ciliumclusterwideenvoyconfigs
  - ciliumdatapathplugins
  - ciliumegressgatewaypolicies
  - ciliumendpoints
  - ciliumendpointslices
  - ciliumenvoyconfigs
  - ciliumidentities
  - ciliuml2announcementpolicies
  - ciliumloadbalancerippools
  - ciliumlocalredirectpolicies
  - ciliumnodeconfigs
  - ciliumnodes
  - ciliumpodippools
  verbs:
  - list
  - watch
- apiGroups:
  - cilium.io
  resources:
  - ciliumidentities
  verbs:
  - create
  - update
- apiGroups:
  - cilium.io
  resources:
  - ciliumendpoints
  verbs:
  - get
  - create
  - patch
  - delete
- apiGroups:
  - cilium.io
  resources:
  - ciliumnodes
  verbs:
  - get
  - create
  - update
- apiGroups:
  - cilium.io
  resources:
  - ciliumnodes/status
  verbs:
  - get
  - update
- apiGroups:
  - cilium.io
  resources:
  - ciliumbgpnodeconfigs/status
  - ciliumendpoints/status
  - ciliuml2announcementpolicies/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cilium
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cilium
subjects:
- kind: ServiceAccount
  name: cilium
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cilium
  namespace: kube-system
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cilium
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cilium
subjects:
- kind: ServiceAccount
  name: cilium
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cilium
  namespace: cilium-secrets
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cilium
  namespace: cilium-secrets
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cilium
subjects:
- kind: ServiceAccount
  name: cilium
  namespace: kube-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cilium-operator
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cilium-operator
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  - pods
  - secrets
  - serviceaccounts
  - services
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - delete
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - list
  - watch
  - patch
- apiGroups:
  - ""
  resources:
  - nodes/status
  verbs:
  - patch
- apiGroups:
  - ""
  resources:
  - services/status
  verbs:
  - update
  - patch
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - patch
  resourceNames:
  - cilium-config
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - create
  - update
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
  - watch
  - create
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - update
  resourceNames:
  - ciliumbgpadvertisements.cilium.io
  - ciliumbgpnodeconfigs.cilium.io
  - ciliumbgppeerconfigs.cilium.io
  - ciliumbgpclusterconfigs.cilium.io
  - ciliumbgpnodeconfigoverrides.cilium.io
  - ciliumclusterwidenetworkpolicies.cilium.io
  - ciliumnetworkpolicies.cilium.io
  - ciliumcidrgroups.cilium.io
  - ciliumclusterwideenvoyconfigs.cilium.io
  - ciliumdatapathplugins.cilium.io
  - ciliumegressgatewaypolicies.cilium.io
  - ciliumendpoints.cilium.io
  - ciliumendpointslices.cilium.io
  - ciliumenvoyconfigs.cilium.io
  - ciliumidentities.cilium.io
  - ciliuml2announcementpolicies.cilium.io
  - ciliumloadbalancerippools.cilium.io
  - ciliumlocalredirectpolicies.cilium.io
  - ciliumnodeconfigs.cilium.io
  - ciliumnodes.cilium.io
  - ciliumpodippools.cilium.io
  - ciliumgatewayclassconfigs.cilium.io
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions/status
  verbs:
  - update
  resourceNames:
  - ciliumbgpadvertisements.cilium.io
  - ciliumbgpnodeconfigs.cilium.io
  - ciliumbgppeerconfigs.cilium.io
  - ciliumbgpclusterconfigs.cilium.io
  - ciliumbgpnodeconfigoverrides.cilium.io
- apiGroups:
  - cilium.io
  resources:
  - ciliumclusterwidenetworkpolicies
  - ciliumnetworkpolicies
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - deletecollection
- apiGroups:
  - cilium.io
  resources:
  - ciliumclusterwidenetworkpolicies/status
  - ciliumnetworkpolicies/status
  verbs:
  - update
  - patch
- apiGroups:
  - cilium.io
  resources:
  - ciliumendpoints
  - ciliumidentities
  verbs:
  - list
  - watch
  - delete
- apiGroups:
  - cilium.io
  resources:
  - ciliumnodes
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
- apiGroups:
  - cilium.io
  resources:
  - ciliumidentities
  - ciliumbgpclusterconfigs/status
  - ciliumbgppeerconfigs/status
  - ciliumnodes/status
  verbs:
  - update
- apiGroups:
  - cilium.io
  resources:
  - ciliumbgpadvertisements
  - ciliumbgpnodeconfigs
  - ciliumbgppeerconfigs
  - ciliumbgpclusterconfigs
  - ciliumbgpnodeconfigoverrides
  - ciliumcidrgroups
  - ciliumendpointslices
  - ciliumenvoyconfigs
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
- apiGroups:
  - cilium.io
  resources:
  - ciliumendpointslices
  verbs:
  - deletecollection
- apiGroups:
  - cilium.io
  resources:
  - ciliumdatapathplugins
  - ciliumloadbalancerippools
  - ciliumpodippools
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cilium.io
  resources:
  - ciliumpodippools
  verbs:
  - create
- apiGroups:
  - cilium.io
  resources:
  - ciliumloadbalancerippools/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cilium-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cilium-operator
subjects:
- kind: ServiceAccount
  name: cilium-operator
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cilium-operator
  namespace: kube-system
rules:
- apiGroups:
  - apps
  resources:
  - daemonsets
  verbs:
  - get
  - list
  - watch
  - create
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cilium-operator
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cilium-operator
subjects:
- kind: ServiceAccount
  name: cilium-operator
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cilium-operator
  namespace: cilium-secrets
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - update
  - patch
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cilium-operator
  namespace: cilium-secrets
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cilium-operator
subjects:
- kind: ServiceAccount
  name: cilium-operator
  namespace: kube-system
---
# manifests/cilium/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: cilium-config
  namespace: kube-system
data:
  enable-ipv4: "true"
  enable-ipv6: "false"
  ipam: cluster-pool
  cluster-pool-ipv4-cidr: 10.2.0.0/16
  cluster-pool-ipv4-mask-size: "24"
  routing-mode: tunnel
  tunnel-protocol: vxlan
  mtu: "1500"
  kube-proxy-replacement: "true"
  enable-non-default-deny-policies: "true"
  identity-allocation-mode: crd
  write-cni-conf-when-ready: /host/etc/cni/net.d/05-cilium.conflist
  cni-exclusive: "true"
  bpf-root: /sys/fs/bpf
  cgroup-root: /run/cilium/cgroupv2
  procfs: /host/proc
  operator-api-serve-addr: 127.0.0.1:9234
  set-cilium-node-taints: "true"
  preallocate-bpf-maps: "false"
  monitor-aggregation: medium
  monitor-aggregation-flags: all
  enable-well-known-identities: "false"
  enable-source-ip-verification: "true"
  dnsproxy-enable-transparent-mode: "true"
  enable-policy-secrets-sync: "true"
  policy-secrets-only-from-secrets-namespace: "true"
  policy-secrets-namespace: cilium-secrets
  mesh-auth-enabled: "false"
  external-envoy-proxy: "false"
  enable-hubble: "false"
---
# manifests/cilium/daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cilium
  namespace: kube-system
  labels:
    k8s-app: cilium
    app.kubernetes.io/name: cilium-agent
    app.kubernetes.io/part-of: cilium
    app.kubernetes.io/managed-by: cluster-bootstrap
spec:
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 2
  selector:
    matchLabels:
      k8s-app: cilium
  template:
    metadata:
      labels:
        k8s-app: cilium
        app.kubernetes.io/name: cilium-agent
        app.kubernetes.io/part-of: cilium
        app.kubernetes.io/managed-by: cluster-bootstrap
      annotations:
        cluster-bootstrap/config: 06c5bb15a08aa3f1
    spec:
      serviceAccountName: cilium
      priorityClassName: system-node-critical
      nodeSelector:
        kubernetes.io/os: linux
      hostNetwork: true
      tolerations:
      - operator: Exists
      securityContext:
        appArmorProfile:
          type: Unconfined
        seccompProfile:
          type: Unconfined
      terminationGracePeriodSeconds: 1
      initContainers:
      - name: config
        image: quay.io/cilium/cilium:v1.20.5
        imagePullPolicy: IfNotPresent
        command:
        - cilium-dbg
        - build-config
        env:
        - name: KUBERNETES_SERVICE_HOST
          value: 127.0.0.1
        - name: KUBERNETES_SERVICE_PORT
          value: "7443"
        - name: K8S_NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: CILIUM_K8S_NAMESPACE
          value: kube-system
        securityContext:
          capabilities:
            add:
            - NET_ADMIN
            drop:
            - ALL
        volumeMounts:
        - name: tmp
          mountPath: /tmp
      - name: mount-cgroup
        image: quay.io/cilium/cilium:v1.20.5
        imagePullPolicy: IfNotPresent
        command:
        - bash
        - -ec
        - cp /usr/bin/cilium-mount /hostbin/; nsenter --cgroup=/hostproc/1/ns/cgroup --mount=/hostproc/1/ns/mnt /opt/cni/bin/cilium-mount /run/cilium/cgroupv2; rm /hostbin/cilium-mount
        securityContext:
          seLinuxOptions:
            level: s0
            type: spc_t
          capabilities:
            add:
            - SYS_ADMIN
            - SYS_CHROOT
            - SYS_PTRACE
            drop:
            - ALL
        volumeMounts:
        - name: hostproc
          mountPath: /hostproc
        - name: cni-path
          mountPath: /hostbin
      - name: apply-sysctl-overwrites
        image: quay.io/cilium/cilium:v1.20.5
        imagePullPolicy: IfNotPresent
        command:
        - bash
        - -ec
        - cp /usr/bin/cilium-sysctlfix /hostbin/; nsenter --mount=/hostproc/1/ns/mnt /opt/cni/bin/cilium-sysctlfix; rm /hostbin/cilium-sysctlfix
        securityContext:
          seLinuxOptions:
            level: s0
            type: spc_t
          capabilities:
            add:
            - SYS_ADMIN
            - SYS_CHROOT
            - SYS_PTRACE
            drop:
            - ALL
        volumeMounts:
        - name: hostproc
          mountPath: /hostproc
        - name: cni-path
          mountPath: /hostbin
      - name: mount-bpf-fs
        image: quay.io/cilium/cilium:v1.20.5
        imagePullPolicy: IfNotPresent
        command:
        - bash
        - -c
        - grep -q ' /sys/fs/bpf bpf ' /proc/mounts || mount -t bpf bpf /sys/fs/bpf
        securityContext:
          privileged: true
        volumeMounts:
        - name: bpf-maps
          mountPath: /sys/fs/bpf
          mountPropagation: Bidirectional
      - name: clean-cilium-state
        image: quay.io/cilium/cilium:v1.20.5
        imagePullPolicy: IfNotPresent
        command:
        - /init-container.sh
        env:
        - name: CILIUM_ALL_STATE
          valueFrom:
            configMapKeyRef:
              name: cilium-config
              key: clean-cilium-state
              optional: true
        - name: CILIUM_BPF_STATE
          valueFrom:
            configMapKeyRef:
              name: cilium-config
              key: clean-cilium-bpf-state
              optional: true
        - name: WRITE_CNI_CONF_WHEN_READY
          value: /host/etc/cni/net.d/05-cilium.conflist
        securityContext:
          seLinuxOptions:
            level: s0
            type: spc_t
          capabilities:
            add:
            - NET_ADMIN
            - SYS_ADMIN
            - SYS_MODULE
            - SYS_RESOURCE
            drop:
            - ALL
        volumeMounts:
        - name: bpf-maps
          mountPath: /sys/fs/bpf
        - name: cilium-run
          mountPath: /var/run/cilium
        - name: cilium-cgroup
          mountPath: /run/cilium/cgroupv2
          mountPropagation: HostToContainer
      - name: install-cni-binaries
        image: quay.io/cilium/cilium:v1.20.5
        imagePullPolicy: IfNotPresent
        command:
        - /install-plugin.sh
        securityContext:
          seLinuxOptions:
            level: s0
            type: spc_t
          capabilities:
            drop:
            - ALL
        volumeMounts:
        - name: cni-path
          mountPath: /host/opt/cni/bin
      containers:
      - name: cilium-agent
        image: quay.io/cilium/cilium:v1.20.5
        imagePullPolicy: IfNotPresent
        command:
        - cilium-agent
        - --config-dir=/tmp/cilium/config-map
        env:
        - name: KUBERNETES_SERVICE_HOST
          value: 127.0.0.1
        - name: KUBERNETES_SERVICE_PORT
          value: "7443"
        - name: K8S_NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: CILIUM_K8S_NAMESPACE
          value: kube-system
        - name: KUBE_CLIENT_BACKOFF_BASE
          value: "1"
        - name: KUBE_CLIENT_BACKOFF_DURATION
          value: "120"
        startupProbe:
          httpGet:
            host: 127.0.0.1
            port: 9879
            path: /healthz
            httpHeaders:
            - name: brief
              value: "true"
          timeoutSeconds: 5
          periodSeconds: 2
          failureThreshold: 300
        readinessProbe:
          httpGet:
            host: 127.0.0.1
            port: 9879
            path: /healthz
            httpHeaders:
            - name: brief
              value: "true"
          timeoutSeconds: 5
          periodSeconds: 30
        livenessProbe:
          httpGet:
            host: 127.0.0.1
            port: 9879
            path: /healthz
            httpHeaders:
            - name: brief
              value: "true"
            - name: require-k8s-connectivity
              value: "false"
          timeoutSeconds: 5
          periodSeconds: 30
          failureThreshold: 10
        lifecycle:
          preStop:
            exec:
              command:
              - /cni-uninstall.sh
        securityContext:
          seLinuxOptions:
            level: s0
            type: spc_t
          capabilities:
            add:
            - CHOWN
            - DAC_OVERRIDE
            - FOWNER
            - IPC_LOCK
            - KILL
            - NET_ADMIN
            - NET_RAW
            - SETGID
            - SETUID
            - SYSLOG
            - SYS_ADMIN
            - SYS_MODULE
            - SYS_RESOURCE
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: tmp
          mountPath: /tmp
        - name: cilium-run
          mountPath: /var/run/cilium
        - name: bpf-maps
          mountPath: /sys/fs/bpf
          mountPropagation: HostToContainer
        - name: cilium-netns
          mountPath: /var/run/cilium/netns
          mountPropagation: HostToContainer
        - name: etc-cni-netd
          mountPath: /host/etc/cni/net.d
        - name: host-proc-sys-net
          mountPath: /host/proc/sys/net
        - name: host-proc-sys-kernel
          mountPath: /host/proc/sys/kernel
        - name: lib-modules
          mountPath: /lib/modules
          readOnly: true
        - name: xtables-lock
          mountPath: /run/xtables.lock
      volumes:
      - name: tmp
        emptyDir: {}
      - name: cilium-run
        hostPath:
          path: /var/run/cilium
          type: DirectoryOrCreate
      - name: cilium-netns
        hostPath:
          path: /var/run/netns
          type: DirectoryOrCreate
      - name: cilium-cgroup
        hostPath:
          path: /run/cilium/cgroupv2
          type: DirectoryOrCreate
      - name: bpf-maps
        hostPath:
          path: /sys/fs/bpf
          type: DirectoryOrCreate
      - name: cni-path
        hostPath:
          path: /opt/cni/bin
          type: DirectoryOrCreate
      - name: etc-cni-netd
        hostPath:
          path: /etc/cni/net.d
          type: DirectoryOrCreate
      - name: hostproc
        hostPath:
          path: /proc
          type: Directory
      - name: host-proc-sys-net
        hostPath:
          path: /proc/sys/net
          type: Directory
      - name: host-proc-sys-kernel
        hostPath:
          path: /proc/sys/kernel
          type: Directory
      - name: lib-modules
        hostPath:
          path: /lib/modules
      - name: xtables-lock
        hostPath:
          path: /run/xtables.lock
          type: FileOrCreate
---
# manifests/cilium/operator.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cilium-operator
  namespace: kube-system
  labels:
    k8s-app: cilium-operator
    name: cilium-operator
    io.cilium/app: operator
    app.kubernetes.io/part-of: cilium
    app.kubernetes.io/managed-by: cluster-bootstrap
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 1
      maxSurge: 0
  selector:
    matchLabels:
      k8s-app: cilium-operator
  template:
    metadata:
      labels:
        k8s-app: cilium-operator
        name: cilium-operator
        io.cilium/app: operator
        app.kubernetes.io/part-of: cilium
        app.kubernetes.io/managed-by: cluster-bootstrap
      annotations:
        cluster-bootstrap/config: 06c5bb15a08aa3f1
    spec:
      serviceAccountName: cilium-operator
      priorityClassName: system-cluster-critical
      nodeSelector:
        kubernetes.io/os: linux
      hostNetwork: true
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels:
                k8s-app: cilium-operator
      tolerations:
      - key: node-role.kubernetes.io/control-plane
        operator: Exists
      - key: CriticalAddonsOnly
        operator: Exists
      - key: node.kubernetes.io/not-ready
        operator: Exists
      - key: node.cilium.io/agent-not-ready
        operator: Exists
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: cilium-operator
        image: quay.io/cilium/operator-generic:v1.20.5
        imagePullPolicy: IfNotPresent
        command:
        - cilium-operator-generic
        - --config-dir=/tmp/cilium/config-map
        env:
        - name: KUBERNETES_SERVICE_HOST
          value: 127.0.0.1
        - name: KUBERNETES_SERVICE_PORT
          value: "7443"
        - name: K8S_NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: CILIUM_K8S_NAMESPACE
          value: kube-system
        livenessProbe:
          httpGet:
            host: 127.0.0.1
            port: 9234
            path: /healthz
          timeoutSeconds: 3
          initialDelaySeconds: 60
        readinessProbe:
          httpGet:
            host: 127.0.0.1
            port: 9234
            path: /healthz
          timeoutSeconds: 3
          periodSeconds: 5
          failureThreshold: 5
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: config
          mountPath: /tmp/cilium/config-map
          readOnly: true
      volumes:
      - name: config
        configMap:
          name: cilium-config
---
# manifests/cilium/metadata-policy.yaml
apiVersion: cilium.io/v2
kind: CiliumClusterwideNetworkPolicy
metadata:
  name: block-metadata-access
spec:
  endpointSelector:
    matchExpressions:
    - key: k8s:io.kubernetes.pod.namespace
      operator: Exists
    - key: k8s:io.kubernetes.pod.namespace
      operator: NotIn
      values:
      - kube-system
  enableDefaultDeny:
    egress: false
    ingress: false
  egressDeny:
  - toCIDR:
    - 169.254.169.254/32
