apiVersion: v1
kind: Pod
metadata:
  name: etcd
  namespace: kube-system
  labels:
    component: etcd
    tier: control-plane
spec:
  hostNetwork: true
  priority: 2000001000
  priorityClassName: system-node-critical
  securityContext:
    runAsUser: 0
    runAsGroup: 0
    seccompProfile:
      type: RuntimeDefault
    seLinuxOptions:
      type: spc_t
  containers:
  - name: etcd
    image: registry.k8s.io/etcd:3.6.8-0
    imagePullPolicy: IfNotPresent
    command:
    - etcd
    - --advertise-client-urls=https://10.0.1.11:2379
    - --cert-file=/etc/kubernetes/pki/etcd-server-cp-1.crt
    - --cipher-suites=TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305
    - --client-cert-auth=true
    - --data-dir=/var/lib/etcd
    - --feature-gates=InitialCorruptCheck=true
    - --initial-advertise-peer-urls=https://10.0.1.11:2380
    - --initial-cluster=cp-1=https://10.0.1.11:2380
    - --initial-cluster-state=new
    - --key-file=/etc/kubernetes/pki/etcd-server-cp-1.key
    - --listen-client-urls=https://127.0.0.1:2379,https://10.0.1.11:2379
    - --listen-metrics-urls=http://127.0.0.1:2381
    - --listen-peer-urls=https://10.0.1.11:2380
    - --name=cp-1
    - --peer-cert-file=/etc/kubernetes/pki/etcd-peer-cp-1.crt
    - --peer-client-cert-auth=true
    - --peer-key-file=/etc/kubernetes/pki/etcd-peer-cp-1.key
    - --peer-trusted-ca-file=/etc/kubernetes/pki/etcd-ca-bundle.crt
    - --trusted-ca-file=/etc/kubernetes/pki/etcd-ca-bundle.crt
    - --watch-progress-notify-interval=5s
    resources:
      requests:
        cpu: 100m
        memory: 100Mi
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities:
        drop:
        - ALL
        add:
        - DAC_OVERRIDE
    startupProbe:
      httpGet:
        host: 127.0.0.1
        port: 2381
        path: /livez
        scheme: HTTP
      periodSeconds: 1
      timeoutSeconds: 15
      failureThreshold: 600
    livenessProbe:
      httpGet:
        host: 127.0.0.1
        port: 2381
        path: /livez
        scheme: HTTP
      periodSeconds: 10
      timeoutSeconds: 15
      failureThreshold: 8
    readinessProbe:
      httpGet:
        host: 127.0.0.1
        port: 2381
        path: /readyz
        scheme: HTTP
      periodSeconds: 5
      timeoutSeconds: 15
      failureThreshold: 3
    volumeMounts:
    - name: data
      mountPath: /var/lib/etcd
      readOnly: false
    - name: certificates
      mountPath: /etc/kubernetes/pki
      readOnly: true
  volumes:
  - name: data
    hostPath:
      path: /var/lib/etcd
      type: DirectoryOrCreate
  - name: certificates
    hostPath:
      path: /etc/kubernetes/pki
      type: Directory
---
apiVersion: v1
kind: Pod
metadata:
  name: kube-apiserver
  namespace: kube-system
  labels:
    component: kube-apiserver
    tier: control-plane
spec:
  hostNetwork: true
  priority: 2000001000
  priorityClassName: system-node-critical
  securityContext:
    runAsUser: 0
    runAsGroup: 0
    seccompProfile:
      type: RuntimeDefault
    seLinuxOptions:
      type: spc_t
  containers:
  - name: kube-apiserver
    image: registry.k8s.io/kube-apiserver:v1.36.2
    imagePullPolicy: IfNotPresent
    command:
    - kube-apiserver
    - --admission-control-config-file=/etc/kubernetes/admission-config.yaml
    - --advertise-address=10.0.1.11
    - --allow-privileged=true
    - --audit-log-maxage=30
    - --audit-log-maxbackup=10
    - --audit-log-maxsize=100
    - --audit-log-path=/var/log/kubernetes/audit/audit.log
    - --audit-policy-file=/etc/kubernetes/audit-policy.yaml
    - --authentication-config=/etc/kubernetes/authentication-config.yaml
    - --authorization-mode=Node,RBAC
    - --bind-address=0.0.0.0
    - --client-ca-file=/etc/kubernetes/pki/ca-bundle.crt
    - --enable-admission-plugins=NodeRestriction,DenyServiceExternalIPs,EventRateLimit
    - --enable-bootstrap-token-auth=true
    - --encryption-provider-config=/etc/kubernetes/pki/encryption-config.yaml
    - --etcd-cafile=/etc/kubernetes/pki/etcd-ca-bundle.crt
    - --etcd-certfile=/etc/kubernetes/pki/etcd-client.crt
    - --etcd-keyfile=/etc/kubernetes/pki/etcd-client.key
    - --etcd-prefix=/registry
    - --etcd-servers=https://10.0.1.11:2379
    - --kubelet-client-certificate=/etc/kubernetes/pki/kubelet-client.crt
    - --kubelet-client-key=/etc/kubernetes/pki/kubelet-client.key
    - --kubelet-preferred-address-types=InternalIP,ExternalIP,Hostname
    - --profiling=false
    - --secure-port=6443
    - --service-account-extend-token-expiration=false
    - --service-account-issuer=https://kubernetes.default.svc.cluster.local
    - --service-account-key-file=/etc/kubernetes/pki/service-account.pub
    - --service-account-lookup=true
    - --service-account-signing-key-file=/etc/kubernetes/pki/service-account.key
    - --service-cluster-ip-range=10.3.0.0/24,fd00:3::/112
    - --shutdown-delay-duration=5s
    - --shutdown-send-retry-after=true
    - --shutdown-watch-termination-grace-period=2s
    - --tls-cert-file=/etc/kubernetes/pki/apiserver-cp-1.crt
    - --tls-cipher-suites=TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305
    - --tls-min-version=VersionTLS12
    - --tls-private-key-file=/etc/kubernetes/pki/apiserver-cp-1.key
    env:
    - name: SSL_CERT_DIR
      value: /host/usr/share/ca-certificates
    resources:
      requests:
        cpu: 250m
        memory: 256Mi
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities:
        drop:
        - ALL
        add:
        - NET_BIND_SERVICE
    startupProbe:
      httpGet:
        host: 127.0.0.1
        port: 6443
        path: /livez?exclude=etcd
        scheme: HTTPS
      periodSeconds: 1
      timeoutSeconds: 15
      failureThreshold: 600
    livenessProbe:
      httpGet:
        host: 127.0.0.1
        port: 6443
        path: /livez?exclude=etcd
        scheme: HTTPS
      periodSeconds: 10
      timeoutSeconds: 15
      failureThreshold: 8
    readinessProbe:
      httpGet:
        host: 127.0.0.1
        port: 6443
        path: /readyz
        scheme: HTTPS
      periodSeconds: 5
      timeoutSeconds: 15
      failureThreshold: 3
    volumeMounts:
    - name: audit-log
      mountPath: /var/log/kubernetes/audit
      readOnly: false
    - name: config
      mountPath: /etc/kubernetes
      readOnly: true
    - name: certificates
      mountPath: /etc/kubernetes/pki
      readOnly: true
    - name: trusted-certs
      mountPath: /host/usr/share
      readOnly: true
  volumes:
  - name: audit-log
    hostPath:
      path: /var/log/kubernetes/audit
      type: DirectoryOrCreate
  - name: config
    hostPath:
      path: /etc/kubernetes
      type: Directory
  - name: certificates
    hostPath:
      path: /etc/kubernetes/pki
      type: Directory
  - name: trusted-certs
    hostPath:
      path: /usr/share
      type: Directory
---
apiVersion: v1
kind: Pod
metadata:
  name: kube-controller-manager
  namespace: kube-system
  labels:
    component: kube-controller-manager
    tier: control-plane
spec:
  hostNetwork: true
  priority: 2000001000
  priorityClassName: system-node-critical
  securityContext:
    runAsUser: 0
    runAsGroup: 0
    seccompProfile:
      type: RuntimeDefault
    seLinuxOptions:
      type: spc_t
  containers:
  - name: kube-controller-manager
    image: registry.k8s.io/kube-controller-manager:v1.36.2
    imagePullPolicy: IfNotPresent
    command:
    - kube-controller-manager
    - --allocate-node-cidrs=true
    - --authentication-kubeconfig=/etc/kubernetes/controller-manager.conf
    - --authentication-skip-lookup=true
    - --authorization-kubeconfig=/etc/kubernetes/controller-manager.conf
    - --bind-address=127.0.0.1
    - --client-ca-file=/etc/kubernetes/pki/ca-bundle.crt
    - --cluster-cidr=10.2.0.0/16,fd00:2::/56
    - --cluster-signing-cert-file=/etc/kubernetes/pki/ca.crt
    - --cluster-signing-duration=8760h
    - --cluster-signing-key-file=/etc/kubernetes/pki/ca.key
    - --kube-api-burst=200
    - --kube-api-qps=100
    - --kubeconfig=/etc/kubernetes/controller-manager.conf
    - --leader-elect=true
    - --node-cidr-mask-size-ipv4=24
    - --node-cidr-mask-size-ipv6=64
    - --profiling=false
    - --root-ca-file=/etc/kubernetes/pki/ca-chain.crt
    - --secure-port=10257
    - --service-account-private-key-file=/etc/kubernetes/pki/service-account.key
    - --service-cluster-ip-range=10.3.0.0/24,fd00:3::/112
    - --terminated-pod-gc-threshold=1000
    - --tls-cipher-suites=TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305
    - --tls-min-version=VersionTLS12
    - --use-service-account-credentials=true
    env:
    - name: SSL_CERT_DIR
      value: /host/usr/share/ca-certificates
    resources:
      requests:
        cpu: 200m
        memory: 128Mi
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities:
        drop:
        - ALL
    startupProbe:
      httpGet:
        host: 127.0.0.1
        port: 10257
        path: /healthz
        scheme: HTTPS
      periodSeconds: 1
      timeoutSeconds: 15
      failureThreshold: 600
    livenessProbe:
      httpGet:
        host: 127.0.0.1
        port: 10257
        path: /healthz
        scheme: HTTPS
      periodSeconds: 10
      timeoutSeconds: 15
      failureThreshold: 8
    readinessProbe:
      httpGet:
        host: 127.0.0.1
        port: 10257
        path: /healthz
        scheme: HTTPS
      periodSeconds: 5
      timeoutSeconds: 15
      failureThreshold: 3
    volumeMounts:
    - name: config
      mountPath: /etc/kubernetes
      readOnly: true
    - name: certificates
      mountPath: /etc/kubernetes/pki
      readOnly: true
    - name: trusted-certs
      mountPath: /host/usr/share
      readOnly: true
  volumes:
  - name: config
    hostPath:
      path: /etc/kubernetes
      type: Directory
  - name: certificates
    hostPath:
      path: /etc/kubernetes/pki
      type: Directory
  - name: trusted-certs
    hostPath:
      path: /usr/share
      type: Directory
---
apiVersion: v1
kind: Pod
metadata:
  name: kube-scheduler
  namespace: kube-system
  labels:
    component: kube-scheduler
    tier: control-plane
spec:
  hostNetwork: true
  priority: 2000001000
  priorityClassName: system-node-critical
  securityContext:
    runAsUser: 0
    runAsGroup: 0
    seccompProfile:
      type: RuntimeDefault
    seLinuxOptions:
      type: spc_t
  containers:
  - name: kube-scheduler
    image: registry.k8s.io/kube-scheduler:v1.36.2
    imagePullPolicy: IfNotPresent
    command:
    - kube-scheduler
    - --authentication-kubeconfig=/etc/kubernetes/scheduler.conf
    - --authentication-skip-lookup=true
    - --authorization-kubeconfig=/etc/kubernetes/scheduler.conf
    - --bind-address=127.0.0.1
    - --client-ca-file=/etc/kubernetes/pki/ca-bundle.crt
    - --kubeconfig=/etc/kubernetes/scheduler.conf
    - --leader-elect=true
    - --profiling=false
    - --secure-port=10259
    - --tls-cipher-suites=TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305
    - --tls-min-version=VersionTLS12
    resources:
      requests:
        cpu: 100m
        memory: 64Mi
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities:
        drop:
        - ALL
    startupProbe:
      httpGet:
        host: 127.0.0.1
        port: 10259
        path: /livez
        scheme: HTTPS
      periodSeconds: 1
      timeoutSeconds: 15
      failureThreshold: 600
    livenessProbe:
      httpGet:
        host: 127.0.0.1
        port: 10259
        path: /livez
        scheme: HTTPS
      periodSeconds: 10
      timeoutSeconds: 15
      failureThreshold: 8
    readinessProbe:
      httpGet:
        host: 127.0.0.1
        port: 10259
        path: /readyz
        scheme: HTTPS
      periodSeconds: 5
      timeoutSeconds: 15
      failureThreshold: 3
    volumeMounts:
    - name: config
      mountPath: /etc/kubernetes
      readOnly: true
    - name: certificates
      mountPath: /etc/kubernetes/pki
      readOnly: true
  volumes:
  - name: config
    hostPath:
      path: /etc/kubernetes
      type: Directory
  - name: certificates
    hostPath:
      path: /etc/kubernetes/pki
      type: Directory
