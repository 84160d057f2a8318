# Shell functions for the scripts of people and agents.

# save FILE TEXT: adds a line to a file, and commits only that file.
save() {
    echo "$2" >> "$1" && git add "$1" && git commit -qm "Write $1" -- "$1"
}

# resolve: settles each conflict by keeping both sides.
resolve() {
    for file in $(git diff --name-only --diff-filter=U); do
        if [ -f "$file" ]; then
            kept=$(grep -Ev '^(<<<<<<<|=======|>>>>>>>)' "$file")
            echo "$kept" > "$file"
        fi
        git add "$file"
    done
}

# mend FILE: makes the tests pass, by giving up FILE if both of the pair are there.
mend() {
    rm -f broken.txt
    if [ -e left.txt ] && [ -e right.txt ]; then
        rm "$1"
    fi
}

# abort: gives up whatever git operation has stopped.
abort() {
    git rebase --abort || git merge --abort || git revert --abort || git bisect reset
}

# go_on: finishes whatever git operation has stopped.
go_on() {
    resolve
    git rebase --continue || git merge --continue || git revert --continue
}

# nest FOLDER COMMITTED UNTRACKED: makes a repository with one commit and one untracked file.
nest() {
    git init -q "$1" && (cd "$1" && save inner.txt "$2" && echo "$3" >> loose.txt)
}

# in_submodule TEXT: commits in the submodule.
in_submodule() {
    [ -e lib/.git ] || git submodule -q update --init
    [ -e lib/.git ] && (cd lib && save lib.txt "$1")
}

# push_submodule: lets others fetch the submodule's commit.
push_submodule() {
    [ -e lib/.git ] && git -C lib push -q origin "HEAD:refs/heads/at-$(git -C lib rev-parse HEAD)"
}
