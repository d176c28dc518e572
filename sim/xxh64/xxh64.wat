;; XXH64 with seed 0, as in xxHash's doc/xxhash_spec.md. `npm run xxh64` compiles it into binary.ts.
;; The input is read from the start of the memory. A longer input comes piece by piece, so the memory never grows.
(module
  (memory (export "memory") 1)

  (global $prime1 i64 (i64.const 0x9E3779B185EBCA87))
  (global $prime2 i64 (i64.const 0xC2B2AE3D27D4EB4F))
  (global $prime3 i64 (i64.const 0x165667B19E3779F9))
  (global $prime4 i64 (i64.const 0x85EBCA77C2B2AE63))
  (global $prime5 i64 (i64.const 0x27D4EB2F165667C5))

  (global $acc1 (mut i64) (i64.const 0))
  (global $acc2 (mut i64) (i64.const 0))
  (global $acc3 (mut i64) (i64.const 0))
  (global $acc4 (mut i64) (i64.const 0))

  (func (export "begin")
    (global.set $acc1 (i64.add (global.get $prime1) (global.get $prime2)))
    (global.set $acc2 (global.get $prime2))
    (global.set $acc3 (i64.const 0))
    (global.set $acc4 (i64.sub (i64.const 0) (global.get $prime1))))

  ;; Takes in the stripes of 32 bytes before $end, which is a multiple of 32. Nearly all the time goes here, so
  ;; the accumulators are kept in locals and each round is written out: not every engine inlines a call.
  (func $update (export "update") (param $end i32)
    (local $at i32) (local $a i64) (local $b i64) (local $c i64) (local $d i64)
    (if (i32.eqz (local.get $end)) (then (return)))
    (local.set $a (global.get $acc1))
    (local.set $b (global.get $acc2))
    (local.set $c (global.get $acc3))
    (local.set $d (global.get $acc4))
    (loop $stripe
      (local.set $a (i64.add (local.get $a) (i64.mul (i64.load offset=0 (local.get $at)) (global.get $prime2))))
      (local.set $a (i64.mul (i64.rotl (local.get $a) (i64.const 31)) (global.get $prime1)))
      (local.set $b (i64.add (local.get $b) (i64.mul (i64.load offset=8 (local.get $at)) (global.get $prime2))))
      (local.set $b (i64.mul (i64.rotl (local.get $b) (i64.const 31)) (global.get $prime1)))
      (local.set $c (i64.add (local.get $c) (i64.mul (i64.load offset=16 (local.get $at)) (global.get $prime2))))
      (local.set $c (i64.mul (i64.rotl (local.get $c) (i64.const 31)) (global.get $prime1)))
      (local.set $d (i64.add (local.get $d) (i64.mul (i64.load offset=24 (local.get $at)) (global.get $prime2))))
      (local.set $d (i64.mul (i64.rotl (local.get $d) (i64.const 31)) (global.get $prime1)))
      (local.set $at (i32.add (local.get $at) (i32.const 32)))
      (br_if $stripe (i32.lt_u (local.get $at) (local.get $end))))
    (global.set $acc1 (local.get $a))
    (global.set $acc2 (local.get $b))
    (global.set $acc3 (local.get $c))
    (global.set $acc4 (local.get $d)))

  ;; A round on an accumulator of zero.
  (func $round (param $lane i64) (result i64)
    (i64.mul (i64.rotl (i64.mul (local.get $lane) (global.get $prime2)) (i64.const 31)) (global.get $prime1)))

  (func $merge (param $hash i64) (param $acc i64) (result i64)
    (i64.add
      (i64.mul (i64.xor (local.get $hash) (call $round (local.get $acc))) (global.get $prime1))
      (global.get $prime4)))

  (func $converge (result i64)
    (i64.add
      (i64.add (i64.rotl (global.get $acc1) (i64.const 1)) (i64.rotl (global.get $acc2) (i64.const 7)))
      (i64.add (i64.rotl (global.get $acc3) (i64.const 12)) (i64.rotl (global.get $acc4) (i64.const 18))))
    (call $merge (global.get $acc1))
    (call $merge (global.get $acc2))
    (call $merge (global.get $acc3))
    (call $merge (global.get $acc4)))

  (func $avalanche (param $hash i64) (result i64)
    (local.set $hash (i64.xor (local.get $hash) (i64.shr_u (local.get $hash) (i64.const 33))))
    (local.set $hash (i64.mul (local.get $hash) (global.get $prime2)))
    (local.set $hash (i64.xor (local.get $hash) (i64.shr_u (local.get $hash) (i64.const 29))))
    (local.set $hash (i64.mul (local.get $hash) (global.get $prime3)))
    (i64.xor (local.get $hash) (i64.shr_u (local.get $hash) (i64.const 32))))

  ;; Takes in the last piece, of $end bytes, and returns the hash. $length is that of the whole input.
  (func (export "finish") (param $end i32) (param $length f64) (result i64)
    (local $at i32) (local $hash i64)
    (local.set $at (i32.and (local.get $end) (i32.const -32)))
    (call $update (local.get $at))
    (local.set $hash
      (i64.add
        (if (result i64) (f64.lt (local.get $length) (f64.const 32))
          (then (global.get $prime5))
          (else (call $converge)))
        (i64.trunc_f64_u (local.get $length))))
    (loop $eight
      (if (i32.le_u (i32.add (local.get $at) (i32.const 8)) (local.get $end))
        (then
          (local.set $hash (i64.xor (local.get $hash) (call $round (i64.load (local.get $at)))))
          (local.set $hash (i64.mul (i64.rotl (local.get $hash) (i64.const 27)) (global.get $prime1)))
          (local.set $hash (i64.add (local.get $hash) (global.get $prime4)))
          (local.set $at (i32.add (local.get $at) (i32.const 8)))
          (br $eight))))
    (if (i32.le_u (i32.add (local.get $at) (i32.const 4)) (local.get $end))
      (then
        (local.set $hash (i64.xor (local.get $hash) (i64.mul (i64.load32_u (local.get $at)) (global.get $prime1))))
        (local.set $hash (i64.mul (i64.rotl (local.get $hash) (i64.const 23)) (global.get $prime2)))
        (local.set $hash (i64.add (local.get $hash) (global.get $prime3)))
        (local.set $at (i32.add (local.get $at) (i32.const 4)))))
    (loop $one
      (if (i32.lt_u (local.get $at) (local.get $end))
        (then
          (local.set $hash (i64.xor (local.get $hash) (i64.mul (i64.load8_u (local.get $at)) (global.get $prime5))))
          (local.set $hash (i64.mul (i64.rotl (local.get $hash) (i64.const 11)) (global.get $prime1)))
          (local.set $at (i32.add (local.get $at) (i32.const 1)))
          (br $one))))
    (call $avalanche (local.get $hash))))
