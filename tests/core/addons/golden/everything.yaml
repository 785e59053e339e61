# manifests/rbac/kubeconfig-in-cluster.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubeconfig-in-cluster
  namespace: kube-system
data:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    clusters:
    - name: local
      cluster:
        server: https://api.example.com:443
        certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
    users:
    - name: pod
      user:
        tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    contexts:
    - name: local
      context:
        cluster: local
        user: pod
    current-context: local
---
# manifests/kube-proxy/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: kube-proxy
  namespace: kube-system
data:
  config.yaml: |
    apiVersion: kubeproxy.config.k8s.io/v1alpha1
    kind: KubeProxyConfiguration
    mode: nftables
    clusterCIDR: 10.2.0.0/16
    clientConnection:
      kubeconfig: /var/lib/kube-proxy/kubeconfig
    conntrack:
      maxPerCore: 32768
  kubeconfig: |
    apiVersion: v1
    kind: Config
    clusters:
    - name: local
      cluster:
        server: https://127.0.0.1:7443
        certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
    users:
    - name: pod
      user:
        tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    contexts:
    - name: local
      context:
        cluster: local
        user: pod
    current-context: local
---
# manifests/kube-proxy/daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kube-proxy
  namespace: kube-system
  labels:
    k8s-app: kube-proxy
    app.kubernetes.io/managed-by: cluster-bootstrap
spec:
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  selector:
    matchLabels:
      k8s-app: kube-proxy
  template:
    metadata:
      labels:
        k8s-app: kube-proxy
        app.kubernetes.io/managed-by: cluster-bootstrap
      annotations:
        cluster-bootstrap/config: 0cefb629a7477d36
    spec:
      serviceAccountName: kube-proxy
      priorityClassName: system-node-critical
      nodeSelector:
        kubernetes.io/os: linux
      hostNetwork: true
      tolerations:
      - operator: Exists
      containers:
      - name: kube-proxy
        image: registry.example.com/mirror/kube-proxy:v1.36.2
        imagePullPolicy: IfNotPresent
        command:
        - kube-proxy
        - --config=/var/lib/kube-proxy/config.yaml
        - --hostname-override=$(NODE_NAME)
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: SSL_CERT_DIR
          value: /host/usr/share/ca-certificates
        securityContext:
          privileged: true
        volumeMounts:
        - name: config
          mountPath: /var/lib/kube-proxy
          readOnly: true
        - name: trusted-certs
          mountPath: /host/usr/share
          readOnly: true
        - name: lib-modules
          mountPath: /lib/modules
          readOnly: true
        - name: xtables-lock
          mountPath: /run/xtables.lock
      volumes:
      - name: config
        configMap:
          name: kube-proxy
      - name: trusted-certs
        hostPath:
          path: /usr/share
          type: Directory
      - name: lib-modules
        hostPath:
          path: /lib/modules
      - name: xtables-lock
        hostPath:
          path: /run/xtables.lock
          type: FileOrCreate
---
# manifests/calico/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: calico-config
  namespace: kube-system
data:
  calico_backend: vxlan
  veth_mtu: "1390"
  cni_network_config: '{"name":"k8s-pod-network","cniVersion":"1.0.0","plugins":[{"type":"calico","log_level":"info","log_file_path":"/var/log/calico/cni/cni.log","datastore_type":"kubernetes","nodename":"__KUBERNETES_NODE_NAME__","mtu":1390,"ipam":{"type":"calico-ipam","assign_ipv4":"true","assign_ipv6":"false"},"policy":{"type":"k8s"},"kubernetes":{"kubeconfig":"__KUBECONFIG_FILEPATH__"}},{"type":"portmap","snat":true,"capabilities":{"portMappings":true}}]}'
---
# manifests/calico/network.yaml
apiVersion: crd.projectcalico.org/v1
kind: IPPool
metadata:
  name: default-ipv4-ippool
spec:
  cidr: 10.2.0.0/16
  blockSize: 24
  ipipMode: Never
  vxlanMode: Always
  natOutgoing: true
  nodeSelector: all()
  allowedUses:
  - Workload
  - Tunnel
---
apiVersion: crd.projectcalico.org/v1
kind: FelixConfiguration
metadata:
  name: default
spec:
  wireguardEnabled: true
  failsafeInboundHostPorts:
  - protocol: tcp
    port: 22
---
# manifests/calico/metadata-policy.yaml
apiVersion: crd.projectcalico.org/v1
kind: Tier
metadata:
  name: metadata
spec:
  order: 100
  defaultAction: Pass
---
apiVersion: crd.projectcalico.org/v1
kind: GlobalNetworkPolicy
metadata:
  name: block-metadata-access
  labels:
    projectcalico.org/tier: metadata
spec:
  tier: metadata
  order: 100
  selector: has(projectcalico.org/namespace) && projectcalico.org/namespace not in {'kube-system'}
  types:
  - Egress
  egress:
  - action: Deny
    destination:
      nets:
      - 169.254.169.254/32
---
# manifests/calico/daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: calico-node
  namespace: kube-system
  labels:
    k8s-app: calico-node
    app.kubernetes.io/managed-by: cluster-bootstrap
spec:
  selector:
    matchLabels:
      k8s-app: calico-node
  template:
    metadata:
      labels:
        k8s-app: calico-node
        app.kubernetes.io/managed-by: cluster-bootstrap
      annotations:
        cluster-bootstrap/config: b1eb1b44dbf741db
    spec:
      serviceAccountName: calico-node
      priorityClassName: system-node-critical
      nodeSelector:
        kubernetes.io/os: linux
      hostNetwork: true
      tolerations:
      - operator: Exists
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: install-cni
        image: registry.example.com/mirror/calico/cni:v3.32.4
        imagePullPolicy: IfNotPresent
        command:
        - /opt/cni/bin/install
        env:
        - name: KUBERNETES_SERVICE_HOST
          value: 127.0.0.1
        - name: KUBERNETES_SERVICE_PORT
          value: "7443"
        - name: CNI_CONF_NAME
          value: 10-calico.conflist
        - name: CNI_NETWORK_CONFIG
          valueFrom:
            configMapKeyRef:
              name: calico-config
              key: cni_network_config
        - name: KUBERNETES_NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: SLEEP
          value: "false"
        securityContext:
          privileged: true
        volumeMounts:
        - name: cni-bin-dir
          mountPath: /host/opt/cni/bin
        - name: cni-net-dir
          mountPath: /host/etc/cni/net.d
      - name: ebpf-bootstrap
        image: registry.example.com/mirror/calico/node:v3.32.4
        imagePullPolicy: IfNotPresent
        command:
        - calico-node
        - -init
        - -best-effort
        securityContext:
          privileged: true
        volumeMounts:
        - name: sys-fs
          mountPath: /sys/fs
          mountPropagation: Bidirectional
        - name: var-run-calico
          mountPath: /var/run/calico
          mountPropagation: Bidirectional
        - name: nodeproc
          mountPath: /nodeproc
          readOnly: true
      containers:
      - name: calico-node
        image: registry.example.com/mirror/calico/node:v3.32.4
        imagePullPolicy: IfNotPresent
        env:
        - name: KUBERNETES_SERVICE_HOST
          value: 127.0.0.1
        - name: KUBERNETES_SERVICE_PORT
          value: "7443"
        - name: DATASTORE_TYPE
          value: kubernetes
        - name: WAIT_FOR_DATASTORE
          value: "true"
        - name: NODENAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: CALICO_NETWORKING_BACKEND
          valueFrom:
            configMapKeyRef:
              name: calico-config
              key: calico_backend
        - name: CLUSTER_TYPE
          value: k8s
        - name: NO_DEFAULT_POOLS
          value: "true"
        - name: IP
          value: autodetect
        - name: IP_AUTODETECTION_METHOD
          value: first-found
        - name: FELIX_IPINIPMTU
          valueFrom:
            configMapKeyRef:
              name: calico-config
              key: veth_mtu
        - name: FELIX_VXLANMTU
          valueFrom:
            configMapKeyRef:
              name: calico-config
              key: veth_mtu
        - name: FELIX_WIREGUARDMTU
          valueFrom:
            configMapKeyRef:
              name: calico-config
              key: veth_mtu
        - name: FELIX_IPV6SUPPORT
          value: "false"
        - name: FELIX_DEFAULTENDPOINTTOHOSTACTION
          value: ACCEPT
        - name: FELIX_HEALTHENABLED
          value: "true"
        - name: FELIX_USAGEREPORTINGENABLED
          value: "false"
        - name: CALICO_DISABLE_FILE_LOGGING
          value: "true"
        securityContext:
          privileged: true
        resources:
          requests:
            cpu: 250m
        lifecycle:
          preStop:
            exec:
              command:
              - /bin/calico-node
              - -shutdown
        livenessProbe:
          exec:
            command:
            - /bin/calico-node
            - -felix-live
          timeoutSeconds: 10
          initialDelaySeconds: 10
          failureThreshold: 6
        readinessProbe:
          exec:
            command:
            - /bin/calico-node
            - -felix-ready
          timeoutSeconds: 10
        volumeMounts:
        - name: cni-net-dir
          mountPath: /host/etc/cni/net.d
        - name: var-run-calico
          mountPath: /var/run/calico
        - name: lib-modules
          mountPath: /lib/modules
          readOnly: true
        - name: xtables-lock
          mountPath: /run/xtables.lock
        - name: var-lib-calico
          mountPath: /var/lib/calico
        - name: policysync
          mountPath: /var/run/nodeagent
        - name: bpffs
          mountPath: /sys/fs/bpf
        - name: cni-log-dir
          mountPath: /var/log/calico/cni
          readOnly: true
      volumes:
      - name: lib-modules
        hostPath:
          path: /lib/modules
      - name: xtables-lock
        hostPath:
          path: /run/xtables.lock
          type: FileOrCreate
      - name: var-run-calico
        hostPath:
          path: /var/run/calico
          type: DirectoryOrCreate
      - name: var-lib-calico
        hostPath:
          path: /var/lib/calico
          type: DirectoryOrCreate
      - name: sys-fs
        hostPath:
          path: /sys/fs
          type: DirectoryOrCreate
      - name: bpffs
        hostPath:
          path: /sys/fs/bpf
          type: Directory
      - name: nodeproc
        hostPath:
          path: /proc
      - name: cni-bin-dir
        hostPath:
          path: /opt/cni/bin
          type: DirectoryOrCreate
      - name: cni-net-dir
        hostPath:
          path: /etc/cni/net.d
          type: DirectoryOrCreate
      - name: cni-log-dir
        hostPath:
          path: /var/log/calico/cni
          type: DirectoryOrCreate
      - name: policysync
        hostPath:
          path: /var/run/nodeagent
          type: DirectoryOrCreate
---
# manifests/coredns/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: coredns
  namespace: kube-system
data:
  Corefile: |
    .:53 {
      errors
      health :8080 {
        lameduck 5s
      }
      ready :8181
      prometheus :9153
      kubernetes k8s.internal in-addr.arpa ip6.arpa {
        pods insecure
        fallthrough in-addr.arpa ip6.arpa
      }
      forward . 10.0.0.2 {
        max_concurrent 1000
      }
      cache 30
      loop
      loadbalance
    }
---
# manifests/coredns/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: coredns
  namespace: kube-system
  labels:
    k8s-app: kube-dns
    app.kubernetes.io/managed-by: cluster-bootstrap
spec:
  replicas: 3
  strategy:
    rollingUpdate:
      maxUnavailable: 1
      maxSurge: 0
  selector:
    matchLabels:
      k8s-app: kube-dns
  template:
    metadata:
      labels:
        k8s-app: kube-dns
        app.kubernetes.io/managed-by: cluster-bootstrap
      annotations:
        cluster-bootstrap/config: e8736388b6c7bde6
    spec:
      serviceAccountName: coredns
      priorityClassName: system-cluster-critical
      nodeSelector:
        kubernetes.io/os: linux
      dnsPolicy: Default
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels:
                k8s-app: kube-dns
      tolerations:
      - key: node-role.kubernetes.io/control-plane
        operator: Exists
      - key: CriticalAddonsOnly
        operator: Exists
      - key: node.cloudprovider.kubernetes.io/uninitialized
        operator: Exists
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: coredns
        image: registry.example.com/mirror/coredns/coredns:v1.14.2
        imagePullPolicy: IfNotPresent
        args:
        - -conf
        - /etc/coredns/Corefile
        ports:
        - name: dns
          protocol: UDP
          containerPort: 53
        - name: dns-tcp
          protocol: TCP
          containerPort: 53
        - name: metrics
          protocol: TCP
          containerPort: 9153
        resources:
          requests:
            cpu: 100m
            memory: 70Mi
        readinessProbe:
          httpGet:
            path: /ready
            port: 8181
          periodSeconds: 1
          failureThreshold: 10
        livenessProbe:
          httpGet:
            path: /health
            port: 8080
          initialDelaySeconds: 60
          timeoutSeconds: 5
          failureThreshold: 5
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            add:
            - NET_BIND_SERVICE
            drop:
            - ALL
        volumeMounts:
        - name: config
          mountPath: /etc/coredns
          readOnly: true
      volumes:
      - name: config
        configMap:
          name: coredns
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: coredns
  namespace: kube-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      k8s-app: kube-dns
---
# manifests/coredns/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: kube-dns
  namespace: kube-system
  labels:
    k8s-app: kube-dns
    kubernetes.io/name: CoreDNS
spec:
  clusterIP: 10.3.0.10
  selector:
    k8s-app: kube-dns
  ports:
  - name: dns
    port: 53
    protocol: UDP
  - name: dns-tcp
    port: 53
    protocol: TCP
  - name: metrics
    port: 9153
    protocol: TCP
---
# manifests/etcd-metrics/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: etcd
  namespace: kube-system
  labels:
    app: kube-prometheus-stack-kube-etcd
    release: prometheus-operator
    jobLabel: kube-etcd
spec:
  clusterIP: None
  ports:
  - name: http-metrics
    port: 2381
    protocol: TCP
---
apiVersion: v1
kind: Endpoints
metadata:
  name: etcd
  namespace: kube-system
  labels:
    app: kube-prometheus-stack-kube-etcd
    release: prometheus-operator
    jobLabel: kube-etcd
subsets:
- addresses:
  - ip: 10.0.1.11
  - ip: 10.0.1.12
  - ip: 10.0.1.13
  ports:
  - name: http-metrics
    port: 2381
    protocol: TCP
