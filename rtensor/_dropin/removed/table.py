"""Everything that is restored. `module:name` is where to find a value; a leading dot means a module of this package."""


def _from(home: str, names: str) -> dict[str, str]:
    """`old=new` renames one."""
    return {word.partition("=")[0]: f"{home}:{word.rpartition('=')[2]}" for word in names.split()}


#: For each module, or `module:Class`, the names that are gone or that refuse what they once took.
NAMES: dict[str, dict[str, str]] = {
    "base64": _from("base64", "decodestring=decodebytes encodestring=encodebytes"),
    "collections": _from(
        "collections.abc",
        """Awaitable Callable Collection Container Coroutine Generator Hashable ItemsView Iterable Iterator KeysView
        Mapping MappingView MutableMapping MutableSequence MutableSet Reversible Sequence Set Sized ValuesView""",
    ),
    "fractions": _from("math", "gcd"),
    "inspect": _from(".old_python", "ArgSpec getargspec getfullargspec signature"),
    "random": _from(".old_python", "sample"),
    "threading:Thread": _from("threading", "isAlive=Thread.is_alive"),
    "time": _from("time", "clock=process_time"),
    "unittest:TestCase": _from(
        "unittest",
        """assertEquals=TestCase.assertEqual assertNotEquals=TestCase.assertNotEqual assert_=TestCase.assertTrue
        assertAlmostEquals=TestCase.assertAlmostEqual assertRaisesRegexp=TestCase.assertRaisesRegex
        assertRegexpMatches=TestCase.assertRegex""",
    ),
    "numpy": {
        **_from("builtins", "complex float int object str unicode=str"),
        **_from(
            "numpy",
            """Inf=inf Infinity=inf NAN=nan NaN=nan PINF=inf infty=inf bool8=bool_ cfloat=complex128 complex_=complex128
            float_=float64 int0=intp longfloat=longdouble string_=bytes_ uint0=uintp unicode_=str_ alltrue=all
            cumproduct=cumprod mat=asmatrix product=prod rank=ndim round_=round row_stack=vstack sometrue=any
            trapz=trapezoid""",
        ),
        **_from("numpy.exceptions", "AxisError ComplexWarning RankWarning VisibleDeprecationWarning"),
        **_from(
            ".old_numpy",
            """NINF array asanyarray asarray asfarray asscalar broadcast_arrays cast empty fromstring full gradient
            hstack in1d issubsctype linspace math meshgrid ones reshape save savez savez_compressed sctypes shape stack
            unique vstack warnings zeros""",
        ),
    },
    "numpy:ndarray": _from(".old_numpy", "itemset newbyteorder ptp") | _from("numpy", "tostring=ndarray.tobytes"),
    "scipy.integrate": _from("scipy.integrate", "cumtrapz=cumulative_trapezoid simps=simpson trapz=trapezoid"),
    "scipy.linalg": _from("scipy.linalg", "pinv2=pinv") | _from("numpy", "kron tril triu"),
    "scipy.misc": _from("scipy.special", "comb factorial logsumexp")
    | _from(".old_scipy", "bytescale fromimage imread imresize imrotate imsave toimage"),
    "scipy.ndimage": _from(".old_scipy", "imread"),
    "scipy.signal": _from("scipy.signal.windows", "blackman gaussian hamming hann hanning=hann"),
    "yaml": _from(".old_yaml", "load load_all"),
    "PIL.Image": _from("PIL.Image", "ANTIALIAS=LANCZOS CUBIC=BICUBIC LINEAR=BILINEAR"),
    "h5py:AttributeManager": _from(
        ".old_h5py", "__getitem__=attribute __setitem__=set_attribute get=attribute_or_default items=attributes"
    ),
    "h5py:Dataset": _from(".old_h5py", "__getitem__=elements value"),
    "h5py:File": _from(".old_h5py", "__init__=open_file"),
    "pandas:DataFrame": _from("pandas", "as_matrix=DataFrame.to_numpy iteritems=DataFrame.items")
    | _from(".old_pandas", "append"),
    "pandas:Series": _from("pandas", "as_matrix=Series.to_numpy iteritems=Series.items")
    | _from(".old_pandas", "append"),
}

#: Whole modules, with their names. One that is installed comes first.
MODULES: dict[str, dict[str, str]] = {
    "distutils": {},
    "distutils.spawn": _from("shutil", "find_executable=which"),
    "distutils.version": _from(".old_packaging", "LooseVersion StrictVersion"),
    "imp": {
        **_from("importlib", "reload"),
        **_from("types", "new_module=ModuleType"),
        **_from(".old_python", "C_EXTENSION PKG_DIRECTORY PY_SOURCE find_module load_module load_source"),
    },
    "pkg_resources": {
        **_from("packaging.version", "parse_version=parse"),
        **_from(
            ".old_packaging",
            """DistributionNotFound VersionConflict get_distribution iter_entry_points require resource_exists
            resource_filename resource_listdir resource_stream resource_string""",
        ),
    },
}
