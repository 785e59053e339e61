# shellcheck shell=bash
# Images are pulled by the kubelet, so with the runtime's mirrors and credentials: a pod names them all, and a program
# that none has. The kubelet makes a container's log folder once it has the image.

new_images() {
    local image
    for image in $IMAGES; do
        grep -qswF "$image" /etc/kubernetes/manifests/*.yaml "${RUNTIME_FILES[@]}" || echo "$image"
    done
}

needs_images() {
    [ -n "$(new_images)" ] && systemctl -q is-active kubelet
}

# RUN COUNT
images_are_there() {
    local folders=("/var/log/pods/kube-system_pull-$1-"*/image-*)
    [[ ! -d ${folders[0]} || ${#folders[@]} != "$2" ]] || return 0
    journalctl -u kubelet -o cat -n300 | grep -E "Error syncing pod.*(ErrImage|ImagePull|InvalidImage).*pull-$1-" | tail -n1 | cut -c-900 | grep . && return 9
    return 1
}

# Whether the release gives the runtime other means to pull, which the running one lacks.
changes_registries() {
    local path
    while read -r path; do
        [[ $path =~ ^/etc/(containerd|crio|containers)/|/proxy\.env$ ]] || continue
        [ "$(grep -sv _image "$path")" = "$(grep -v _image "$RELEASE/files$path")" ] || return 0
    done < <(changed_files)
    return 1
}

pull_images() {
    local image images containers='' count=0 run=$EPOCHSECONDS manifest=/etc/kubernetes/manifests/pull-images.yaml
    images=$(new_images | xargs)
    for image in $images; do
        containers+="{name: image-$((++count)), image: '$image', imagePullPolicy: $PULL_POLICY, command: [/none]},"
    done
    put_file 600 $manifest <<POD
apiVersion: v1
kind: Pod
metadata: {name: pull-$run, namespace: kube-system}
spec: {hostNetwork: true, restartPolicy: Never, containers: [$containers]}
POD
    (await "the images" images_are_there "$run" $count) || changes_registries || die "Cannot pull: $images"
    rm $manifest
}
