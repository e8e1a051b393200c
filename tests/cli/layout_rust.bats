#!/usr/bin/env bats
# Rust's hashes are no part of a function's name.
load helpers
load layout

# build NAME ORDER HASH... : C functions under Rust's names. Two instances of outer differ only in
# which instance of inner they call. ORDER is sort's flag for their order in the file.
build() {
    needs gcc
    {
        echo "int count __asm__(\"_ZN3app5COUNT17h$3E\");"
        for n in 1 2; do
            echo "int inner$n(int) __asm__(\"_ZN3app5inner17h${3:1}${n}E.llvm.${3//[a-f]/}\");"
            echo "int outer$n(int) __asm__(\"_ZN3app5outer17h${3:1}${n}E\");"
        done
        echo "int top(int) __asm__(\"_RNvCs$4_3app3top\");"
        for n in 1 2; do
            echo "int inner$n(int x) { return count + x * ${5:-7}$n; }"
            echo "int outer$n(int x) { return inner$n(x) + 1; }"
        done | sort "$2"
        echo 'int top(int x) { return outer1(x) * outer2(x); }'
        echo 'int main(int count) { return top(count); }'
    } >"$1.c"
    gcc -O0 -fno-ipa-stack-alignment -w "$1.c" -o "$1"
}

@test "instances of one name are paired by their code, and their callers stay unchanged" {
    build old -f 0123456789abcdef 3iBFnL8ibbA
    build new -r fedcba9876543210 9z
    exits 0 pmubench layout old new --format json
    holds '[.functions[] | select(.name | contains("3app"))] | length == 5 and all(.old_name != null)'
    holds 'all(.functions[]; .status == "same" or .status == "moved")'
    holds 'all(.functions[] | select(.name | contains("outer")); .name[-2:] == .old_name[-2:])'
}

@test "changed instances are paired by their hashes if these are the same, and else not guessed" {
    build old -f 0123456789abcdef 1
    build new -r 0123456789abcdef 1 9
    exits 0 pmubench layout old new --format json
    holds '[.functions[] | select(.name | contains("inner")) | .status] == ["changed", "changed"]'
    build new -r fedcba9876543210 1 9
    exits 0 pmubench layout old new --format json
    holds '[.functions[] | select(.name | contains("inner")) | .status] | unique == ["ambiguous"]'
}

@test "rustc's two manglings, with other metadata" {
    rustc --version || skip "rustc is not installed"
    cat >app.rs <<'END'
#[inline(never)]
fn show<T: std::fmt::Debug>(x: T) -> String { format!("{:?}", x) }
fn main() { println!("{}{}{}", show(1u8), show(1i8), show([2.0; 3])); }
END
    for flag in -Cdebuginfo=1 -Csymbol-mangling-version=v0; do
        rustc -O $flag -C metadata=one app.rs -o old
        rustc -O $flag -C metadata=two app.rs -o new
        exits 0 pmubench layout old new --format json
        holds 'all(.functions[]; .status == "same" or .status == "moved") and any(.functions[]; .old_name)'
    done
}

@test "a string is not changed by the one that it runs on into" {
    needs gcc
    cat >text.c <<'END'
__asm__(".section .rodata\n.Lown: .ascii \"" OWN "\"\n.Lnext: .asciz \"" NEXT "\"\n.text");
extern const char own[] __asm__(".Lown") __attribute__((visibility("hidden")));
extern const char next[] __asm__(".Lnext") __attribute__((visibility("hidden")));
const char *text(void) __asm__("_RNvCs1_3app4text");
const char *text(void) { return own; }
const char *other(void) { return next; }
END
    gcc -O1 -shared -fPIC -DOWN='"first"' -DNEXT='"second"' text.c -o old
    gcc -O1 -shared -fPIC -DOWN='"first"' -DNEXT='"change"' text.c -o beside
    gcc -O1 -shared -fPIC -DOWN='"firsT"' -DNEXT='"second"' text.c -o within
    exits 0 pmubench layout old beside --format json
    [[ $(statuses 'text|other') == "_RNvCs1_3app4text=same other=changed" ]]
    exits 0 pmubench layout old within --format json
    [[ $(statuses 'text|other') == "_RNvCs1_3app4text=changed other=same" ]]
}
