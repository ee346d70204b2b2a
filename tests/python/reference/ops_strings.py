"""Strings, CSV records and sparse tensors."""

import numpy as np

from reference.harness import case, complexes, floats, strings

WORDS = strings([[b" Ab c ", b""], [b"caf\xc3\xa9", b"a,b;;c"]])
LINES = strings([b"a b  c", b"", b" d,e "])
PLACES = np.array([[0, 1], [1, 0], [2, 0], [2, 3]])
PARTS = "(lambda x: [x.indices, x.values, x.dense_shape])"


def sparse(expression, i=PLACES, **operands):
    return case(expression.format(f"tf.SparseTensor({i.tolist()}, v, [3, 4])"), v=floats(4), **operands)


def csv(arguments, *records):
    return case(f"tf.decode_csv(x, {arguments})", x=strings(records))


#: Where RE2 and Python's `re` part ways.
PATTERNS = (
    r".*", r"x*", r"\s*", r"a$", r"(?m)a$", r"\n\z", r"\b", r"[$]|\$", r"[]$]", r"[[|]",
    r"(?i)É", r"\Q.\E", r"\W+", r"[\W_]+", r"[^\S\n]", r"[^]\d]", r"[[:^alpha:]]", r"[^[:print:]]",
)  # fmt: skip

CASES = [
    case("tf.strings.length(x), tf.strings.length(x, unit='UTF8_CHAR'), tf.strings.strip(x)", x=WORDS),
    case("tf.strings.lower(x), tf.strings.upper(x), tf.strings.upper(x, 'utf-8')", x=WORDS),
    case("tf.encode_base64(x), tf.decode_base64(tf.encode_base64(x, pad=True))", x=WORDS),
    case("tf.decode_base64(x)", x=strings([b"a*cd"])),
    case(r"tf.regex_replace(x, '([a-c])(.)', r'\2\1\0'), tf.regex_replace(x, '[[:punct:]]', '', False)", x=WORDS),
    *(
        case(f"tf.regex_replace(x, {pattern!r}, '_')", x=strings([b"", b"abxd", b"a.b \v$[|]\n", "Éé1_-a\n".encode()]))
        for pattern in PATTERNS
    ),
    *(
        case(f"tf.regex_replace(x, {pattern!r}, '_')", x=strings(["¿Éé 1²? 語\u0378{,2}aa".encode()]))
        for pattern in [
            r"\pL",
            r"\p{Lu}|\pP",
            r"\PN",
            r"[^\p{Ll}\pZ1]",
            r"\p{^L}",
            r"\pC",
            r"[\x{e9}-\x{8a9e}]",
            "a{,2}|{,",
        ]
    ),
    case("tf.concat([np.zeros([0, 2], object), x], 0), tf.constant(np.zeros(0, object))", x=strings([[b"a", b"b"]])),
    case("tf.setdiff1d(x, x[:1])", x=strings([b"a", b"b", b"a", b""])),
    case("tf.as_string(x, scientific=True)", x=[True]),
    case("tf.strings.regex_full_match(x, 'caf.|')", x=WORDS),
    case("tf.substr(x, 0, 2), tf.substr(x[1], -1, 5, unit='UTF8_CHAR')", x=WORDS),
    case("tf.substr(x, 2, 1)", x=WORDS),
    case("tf.string_join([x, 'and', x], '-'), tf.string_join(['a', 'b'])", x=WORDS),
    case("tf.string_join([x, y])", x=WORDS, y=LINES),
    case("tf.reduce_join(x, 0), tf.reduce_join(x, [0, 1], True, '/'), tf.reduce_join(x, [1, 0])", x=WORDS),
    case("tf.string_to_number(x), tf.string_to_number(x[:2], tf.int64)", x=strings([b"-3", b" 12 ", b"1e3", b"inf"])),
    *(case("tf.string_to_number(x, tf.int32)", x=strings([x])) for x in (b"1.5", b"", b"1_0", b"3000000000")),
    case("tf.as_string(x), tf.as_string(x, 2, True), tf.as_string(x, shortest=True)", x=floats(3)),
    case("tf.as_string(x, 1, width=6, fill='0')", x=np.float32([-1.5, np.nan, -np.inf])),
    case("tf.as_string(x, width=4, fill='0'), tf.as_string(x > 0)", x=np.int32([-3, 12])),
    *(case(f"{PARTS}(tf.string_split(x{more}))", x=LINES) for more in ("", ", ', ', False", ", ''")),
    *(case(f"{PARTS}(tf.strings.split(tf.reshape(x, [-1]){more}))", x=LINES) for more in ("", ", ' '", ", ' ', 1")),
    case("tf.decode_raw(x, tf.uint8), tf.decode_raw(x, tf.int16, False)", x=strings([b"\1\2\3\0", b"abcd"])),
    case(
        "tf.string_to_hash_bucket_fast(x, 2**62)",
        x=strings([bytes(range(250, 250 - size, -1)) for size in (0, 1, 3, 4, 7, 8, 16, 17, 32, 33, 64, 65, 128, 200)]),
    ),
    case("tf.decode_raw(x, tf.int32)", x=strings([b"abc"])),
    case("tf.decode_raw(x, tf.uint8)", x=LINES),
    csv("[[0], [1.5], ['-']]", b"1,2,x", b",,", b' 3 ,"4e1","a,""b"""'),
    csv("[[0], ['']], ';', False, na_value='NA', select_cols=[0, 2]", b'NA;x;"q;y'),
    case("tf.decode_csv(tf.reshape(x, [3])[:0], [[], []])", x=LINES),
    *(csv("[[], [0]]", x) for x in (b"1", b"1,2,3", b",2", b"x,2", b"1,2.5", b'"1,2', b'1"1,2', b"")),
    sparse("tf.sparse.to_dense({0}), tf.sparse.to_dense({0}, d)", d=np.float32(7)),
    sparse("tf.sparse.to_dense({})", i=PLACES[::-1]),
    sparse("tf.sparse.to_dense({})", i=PLACES + 1),
    sparse("tf.sparse.to_dense({}, validate_indices=False)", i=PLACES[::-1]),
    case("tf.sparse_to_dense(i, [5], 1, -1), tf.sparse_to_dense(2, [3], 'a', '')", i=np.int32([1, 3])),
    sparse("tf.sparse.matmul({}, b)", b=floats(4, 2)),
    sparse("tf.sparse.matmul({}, b, True, True)", b=floats(2, 3)),
    sparse("tf.sparse.matmul({}, b)", b=floats(3, 2)),
    case("tf.sparse.matmul(tf.SparseTensor([[0, 1]], v, [2, 2]), b, False, True)", v=complexes(1), b=complexes(3, 2)),
    sparse("tf.sparse.reorder({}).values", i=PLACES[[2, 0, 3, 1]]),
    *(
        case(
            f"tf.edit_distance(tf.SparseTensor(i, v, [4, 9]), tf.SparseTensor(j, w, [4, 9]), {normalize})",
            i=np.array([[row, n] for row, count in enumerate([6, 2, 0]) for n in range(count)]),
            v=np.int32(list(b"kittenab")),
            j=np.array([[row, n] for row, count in enumerate([7, 0, 3]) for n in range(count)]),
            w=np.int32(list(b"sittingxyz")),
        )
        for normalize in (True, False)
    ),
]
