//! Polynomials, lowest power first, and split constants. `coefficients.py` writes this file.

use super::Table;

/// ln 2, in parts whose first has exact products with an exponent.
pub const LN_2: Table =
    Table { single: &[0x3f317000, 0x3805fdf4], double: &[0x3fe62e4300000000, 0xbe205c610ca86c39] };

/// log₁₀ 2, likewise.
pub const LOG10_2: Table =
    Table { single: &[0x3e9a2000, 0x369a84fc], double: &[0x3fd3441350000000, 0x3e03ef3fde623e25] };

/// 2 / ln 2, in two whole parts.
pub const TWO_LOG2_E: Table =
    Table { single: &[0x4038aa3b, 0x33257060], double: &[0x40071547652b82fe, 0x3c8777d0ffda0d24] };

/// π, in three whole parts.
pub const PI_FUSED: Table = Table {
    single: &[0x40490fdb, 0xb3bbbd2e, 0xa7772ced],
    double: &[0x400921fb54442d18, 0x3ca1a62633145c07, 0xb92f1976b7ed8fbc],
};

/// π, in parts whose products with a short integer are exact.
pub const PI_SHORT: Table = Table {
    single: &[0x40491000, 0xb7157000, 0xb0ef5000, 0x2a0c2000, 0x2353131a],
    double: &[
        0x400921fb58000000,
        0xbe5dde9740000000,
        0x3ca1a62630000000,
        0x3af8a2e038000000,
        0xb92f1976b7ed8fbc,
    ],
};

/// `e^r = 1 + r P(r)` on [-0.35, 0.35], within 2^-23.4 and 2^-58.0.
pub const EXP: Table = Table {
    single: &[0x3f7ffffb, 0x3efffee2, 0x3e2aad36, 0x3d2b9d43, 0x3c07d406],
    double: &[
        0x3ff0000000000000,
        0x3fe000000000000b,
        0x3fc55555555554b3,
        0x3fa5555555550169,
        0x3f8111111112f937,
        0x3f56c16c185646c7,
        0x3f2a01a011194ddd,
        0x3efa01997415789d,
        0x3ec71df491013e2d,
        0x3e928afb09a4430b,
        0x3e5ad59519a0efc9,
    ],
};

/// `2^r = 1 + r P(r)` on [-0.50, 0.50], within 2^-23.4 and 2^-58.0.
pub const EXP2: Table = Table {
    single: &[0x3f317215, 0x3e75fcde, 0x3d635baa, 0x3c1e755b, 0x3aaddcf0],
    double: &[
        0x3fe62e42fefa39ef,
        0x3fcebfbdff82c5a4,
        0x3fac6b08d7049fe7,
        0x3f83b2ab6fba00fa,
        0x3f55d87fe78cd809,
        0x3f24309130edfbd0,
        0x3eeffcbfba93f0a2,
        0x3eb62bfc78a92cd0,
        0x3e7b5267d3299cd8,
        0x3e3e61b71ed59c1b,
        0x3dfe79b86ebcf612,
    ],
};

/// `2^r = 1 + r P(r)` on [-0.50, 0.50], within 2^-28.9 and 2^-58.0.
pub const EXP2_PRECISE: Table = Table {
    single: &[0x3f317218, 0x3e75fdee, 0x3d635774, 0x3c1d96a7, 0x3aaf9f40, 0x3920fdce],
    double: &[
        0x3fe62e42fefa39ef,
        0x3fcebfbdff82c5a4,
        0x3fac6b08d7049fe7,
        0x3f83b2ab6fba00fa,
        0x3f55d87fe78cd809,
        0x3f24309130edfbd0,
        0x3eeffcbfba93f0a2,
        0x3eb62bfc78a92cd0,
        0x3e7b5267d3299cd8,
        0x3e3e61b71ed59c1b,
        0x3dfe79b86ebcf612,
    ],
};

/// `2^r = 1 + r P(r)` on [0.00, 1.00], within 2^-23.5 and 2^-58.1.
pub const EXP2_FRACTION: Table = Table {
    single: &[0x3f31725d, 0x3e75edab, 0x3d648e73, 0x3c13bc28, 0x3af4ba89],
    double: &[
        0x3fe62e42fefa39f5,
        0x3fcebfbdff82c04b,
        0x3fac6b08d7065835,
        0x3f83b2ab6f7341b4,
        0x3f55d87ff4d21c84,
        0x3f24308fa1ddf4bb,
        0x3eeffcfc6a8198eb,
        0x3eb628f359369ad3,
        0x3e7b85f42152a7a5,
        0x3e3c2c47de1af899,
        0x3e05856679a1a953,
    ],
};

/// `10^r = 1 + r P(r)` on [-0.15, 0.15], within 2^-28.9 and 2^-58.0.
pub const EXP10: Table = Table {
    single: &[0x40135d8e, 0x4029a925, 0x400237b4, 0x3f95eceb, 0x3f0ac23b, 0x3e5345e8],
    double: &[
        0x40026bb1bbb55516,
        0x40053524c73cea77,
        0x4000470591de2c29,
        0x3ff2bd7609fd4f0c,
        0x3fe1429ffd1f3b26,
        0x3fca7ed70a1f2d3f,
        0x3fb16e4df63ad526,
        0x3f941165e4afcb84,
        0x3f74898b4e1fdbc3,
        0x3f52f74803c44d80,
        0x3f2f99567940ee9c,
    ],
};

/// `e^r - 1 = r + r² P(r)`, within 2^-26.2 and 2^-61.7.
pub const EXPM1: Table = Table {
    single: &[0x3effffff, 0x3e2aaa58, 0x3d2aab3a, 0x3c0913c3, 0x3ab5f5fd],
    double: &[
        0x3fe0000000000000,
        0x3fc5555555555559,
        0x3fa555555555553e,
        0x3f8111111110f6d3,
        0x3f56c16c16c1f0e6,
        0x3f2a01a01afd6d47,
        0x3efa01a017bad7c3,
        0x3ec71ddf876b4efe,
        0x3e927e5365357fe7,
        0x3e5af5e83f1a9c08,
        0x3e21ee85d144f732,
    ],
};

/// `log(1 + f) = f P(f)`, within 2^-25.2 and 2^-56.8.
pub const LOG: Table = Table {
    single: &[
        0x3f800000, 0xbefffffc, 0x3eaaabc9, 0xbe8002b9, 0x3e4c5ba5, 0xbe29993b, 0x3e191c5d,
        0xbe131e53, 0x3db2a3e7,
    ],
    double: &[
        0x3ff0000000000000,
        0xbfe0000000000004,
        0x3fd555555555550b,
        0xbfcfffffffffd9bc,
        0x3fc99999999a2496,
        0xbfc5555555707409,
        0x3fc249249223a401,
        0xbfbfffffee6a3e39,
        0x3fbc71c71c9939b1,
        0xbfb9999caf303c2f,
        0x3fb745d48a1b73c5,
        0xbfb5550535cc0f69,
        0x3fb3b0a7030e7694,
        0xbfb24dd774d4909b,
        0x3fb11dcb00d3b695,
        0xbfafb66f251eb4a6,
        0x3facf7baa5986795,
        0xbfad1381feed8687,
        0x3fb0b9bc7fee84de,
        0xbfaec2bdbf0c1d84,
        0x3f9aca7aeea46857,
    ],
};

/// `log2(1 + f) = f P(f)`, within 2^-25.2 and 2^-56.8.
pub const LOG2: Table = Table {
    single: &[
        0x3fb8aa3b, 0xbf38aa38, 0x3ef639eb, 0xbeb8ae28, 0x3e9369c3, 0xbe74add2, 0x3e5ce467,
        0xbe543f40, 0x3e00dc98,
    ],
    double: &[
        0x3ff71547652b82fe,
        0xbfe71547652b8304,
        0x3fdec709dc3a0393,
        0xbfd71547652b6764,
        0x3fd2776c50f00040,
        0xbfcec709dc612432,
        0x3fca61762a44c428,
        0xbfc71547587c2e34,
        0x3fc484b13d98773f,
        0xbfc2776e8a80ed5b,
        0x3fc0c9aa8341fb95,
        0xbfbec6964455c4bc,
        0x3fbc681fcbfe9539,
        0xbfba683d8fe4246b,
        0x3fb8b1974c10ddaa,
        0xbfb6e0365ca7f61d,
        0x3fb4e5515abd9e73,
        0xbfb4f95b1bbf8dba,
        0x3fb8213d614531c1,
        0xbfb6306ccf2b8f8a,
        0x3fa3535902270a22,
    ],
};

/// `log10(1 + f) = f P(f)`, within 2^-27.9 and 2^-56.8.
pub const LOG10: Table = Table {
    single: &[
        0x3ede5bd9, 0xbe5e5bd5, 0x3e143d39, 0xbdde5f75, 0x3db1e791, 0xbd93b9f6, 0x3d7c4691,
        0xbd6b9546, 0x3d658fa6, 0xbd079378,
    ],
    double: &[
        0x3fdbcb7b1526e50e,
        0xbfcbcb7b1526e515,
        0x3fc287a7636f431f,
        0xbfbbcb7b1526c3d2,
        0x3fb63c627752c991,
        0xbfb287a76386d1ba,
        0x3fafc3fa610fdfe2,
        0xbfabcb7b05e0b7e6,
        0x3fa8b4df2f614802,
        0xbfa63c6525263aa3,
        0x3fa436e7d49e57ab,
        0xbfa28761cb57335e,
        0x3fa11a414a1567de,
        0xbf9fcc24015bf8c5,
        0x3f9dbbf43ca90ed1,
        0xbf9b8b951296de78,
        0x3f9929386f1e4abd,
        0xbf99415945f56ccb,
        0x3f9d0e23496f29df,
        0xbf9ab7e9cdc4b40f,
        0x3f8745334132912b,
    ],
};

/// `log(1 + f) = f + f² P(f)`, within 2^-27.9 and 2^-59.4.
pub const LOG1P: Table = Table {
    single: &[
        0xbefffffc, 0x3eaaaaa8, 0xbe800213, 0x3e4cd1fa, 0xbe2a13b7, 0x3e1138ce, 0xbe079bb1,
        0x3e04242f, 0xbd9c180c,
    ],
    double: &[
        0xbfe0000000000000,
        0x3fd5555555555571,
        0xbfcffffffffffd4c,
        0x3fc9999999994048,
        0xbfc5555555573391,
        0x3fc24924927b24c5,
        0xbfbfffffff070833,
        0x3fbc71c700ba38d4,
        0xbfb99999af0defc0,
        0x3fb745d5cd9638cf,
        0xbfb555573a7fed07,
        0x3fb3b0d308f90fa0,
        0xbfb2489351b2ff7d,
        0x3fb116cf7d56a971,
        0xbfb00d2fdd387aef,
        0x3fadc76819f724f0,
        0xbfab42111b24c5f6,
        0x3fabbf2cc8eab36b,
        0xbfb016ee3383b181,
        0x3fad2e4a8fe7d073,
        0xbf98d0a77dd86b7f,
    ],
};

/// `log2_ratio(x) = 2.885 x + x³ P(x²)` up to 0.17, within 2^-30.2 and 2^-66.7.
pub const LOG2_RATIO: Table = Table {
    single: &[0x3f763869, 0x3f13a62e, 0x3edca508],
    double: &[
        0x3feec709dc3a03fd,
        0x3fe2776c50ef9f27,
        0x3fda61762a719ba0,
        0x3fd484b1440bcca7,
        0x3fd0c9a5b820f5b3,
        0x3fcc6a209af2b501,
        0x3fc877ec66abdb1d,
        0x3fc8782f2a795e10,
    ],
};

/// `sin(x) = x + x³ P(x²)` up to 0.80, within 2^-27.7 and 2^-57.5.
pub const SIN: Table = Table {
    single: &[0xbe2aaaa1, 0x3c088320, 0xb94c777e],
    double: &[
        0xbfc5555555555544,
        0x3f8111111110f106,
        0xbf2a01a019b21512,
        0x3ec71de34a669a17,
        0xbe5ae5dc1f2fad18,
        0x3de5d6356a127fdd,
    ],
};

/// `cos(x) = 1 + x² P(x²)` up to 0.80, within 2^-24.3 and 2^-63.9.
pub const COS: Table = Table {
    single: &[0xbeffffd3, 0x3d2a9e16, 0xbab1f598],
    double: &[
        0xbfe0000000000000,
        0x3fa555555555552f,
        0xbf56c16c16c12e75,
        0x3efa01a019a2220f,
        0xbe927e4f6810186e,
        0x3e21ee9025228b3a,
        0xbda8f417562f84f1,
    ],
};

/// `tan(x) = x + x³ P(x²)` up to 0.80, within 2^-25.2 and 2^-55.0.
pub const TAN: Table = Table {
    single: &[0x3eaaaa58, 0x3e089bae, 0x3d5a26aa, 0x3ccc8c91, 0x3b141670, 0x3c220f96],
    double: &[
        0x3fd555555555547c,
        0x3fc111111111fda8,
        0x3faba1ba1aed63bd,
        0x3f9664f4aad40a91,
        0x3f8226df65e28385,
        0x3f6d6dd0cace84cd,
        0x3f57d2dc088d5cb1,
        0x3f4397136223e24a,
        0x3f2c193aa98584a0,
        0x3f2402015a46c7b5,
        0xbf097d5e32cede42,
        0x3f1cb104673a6533,
        0xbf0d11b842c09b18,
        0x3ef87c931525f087,
    ],
};

/// `asin(x) = x + x³ P(x²)` up to 0.50, within 2^-27.6 and 2^-55.9.
pub const ASIN: Table = Table {
    single: &[0x3e2aaae4, 0x3d9980f2, 0x3d3a3f2c, 0x3cc613d0, 0x3d2cb6d8],
    double: &[
        0x3fc5555555555390,
        0x3fb333333336e7fe,
        0x3fa6db6db4279db2,
        0x3f9f1c72c394fbc4,
        0x3f96e89f43606a53,
        0x3f91c6be24cc251e,
        0x3f8c6fdb483195f4,
        0x3f88ec3524d03491,
        0x3f7abcc8bed3286d,
        0x3f93ff6841c69cc9,
        0xbf909d5efc0213ae,
        0x3fa056e548e1336c,
    ],
};

/// `atan(x) = x + x³ P(x²)` up to 1.00, within 2^-25.8 and 2^-57.6.
pub const ATAN: Table = Table {
    single: &[
        0xbeaaaa6e, 0x3e4cbc7a, 0xbe11856f, 0x3dda709a, 0xbd9aab64, 0x3d30ff00, 0xbc86161e,
        0x3b3f693c,
    ],
    double: &[
        0xbfd5555555555526,
        0x3fc9999999995546,
        0xbfc249249237e1bc,
        0x3fbc71c717f92a12,
        0xbfb745d11aad14dd,
        0x3fb3b13667484820,
        0xbfb110e5011685bf,
        0x3fae1bb9a9ca27a6,
        0xbfaae5e420f3f64a,
        0x3fa82da3d0f71627,
        0xbfa59a2818042a8c,
        0x3fa2c2b7b8bc8a8a,
        0xbf9e9f158b6a44db,
        0x3f9683289ef26221,
        0xbf8c77d3a9b75673,
        0x3f7d79fc2bac70ab,
        0xbf67a20484f17064,
        0x3f4b3d80e83264bd,
        0xbf23f1900b59cc20,
        0x3eebbbfd435ffc59,
    ],
};

/// `erf(x) = 1.128 x + x³ P(x²)` up to 1.00, within 2^-24.4 and 2^-62.7.
pub const ERF: Table = Table {
    single: &[0xbec09359, 0x3de7075d, 0xbcdaea9e, 0x3ba186d9, 0xba14c01c],
    double: &[
        0xbfd812746b0379e6,
        0x3fbce2f21a042b45,
        0xbf9b82ce312851c3,
        0x3f7565bcd0dc073c,
        0xbf4c02db3db6eae1,
        0x3f1f9a321e19e5a6,
        0xbeef4d1e394eb81a,
        0x3ebb9df24aa756f9,
        0xbe85f1ec651ac979,
        0x3e4f7b3b4bea24e3,
        0xbe13898112eb3bae,
        0x3dd05ed43ababe27,
    ],
};

/// `erfc(x) = 2^P(x)` on [1, 4], within 2^-25.4.
pub const ERFC: Table = Table {
    single: &[0xbb7ca0a2, 0xbfce5a01, 0xbf71b90a, 0xbe02f093, 0x3caea717, 0xbad988d4],
    double: &[],
};

/// `(1 + 2x) e^(x²) erfc(x) = P((x - 3) / (x + 3))` up to 27.5, within 2^-23.1 and 2^-52.4.
pub const ERFC_SCALED: Table = Table {
    single: &[
        0x3fa06291, 0xbe0adfde, 0xbd42cf72, 0x3e04b99f, 0xbdf44d1c, 0x3d8c4167, 0xbcc22c0b,
        0x3b0ba15d, 0x3ae51124, 0xb9d481af,
    ],
    double: &[
        0x3ff40c522d7e4988,
        0xbfc15c084bb9e857,
        0xbfa85a15c58aba91,
        0x3fc098366a5b08cc,
        0xbfbe88b803a29642,
        0x3fb17ca2878dd551,
        0xbf98574c414fc861,
        0x3f64b884c9f42742,
        0x3f5ef1be27a087c9,
        0xbf498db1caecc29f,
        0xbf1b9140eb84f229,
        0x3f206563bdaafbd0,
        0x3ed4c6a350ee9a91,
        0xbef50d8db18c90ce,
        0xbea8b057c1e13ddc,
        0x3eccbf297673a33f,
        0x3e97b5f8c01927ef,
        0xbea2cb6dc7baed55,
        0xbe80d395ce89f4c9,
        0x3e7074ce8e69b8fb,
        0x3e58dd103a429ce7,
        0x3dff6e102438f288,
    ],
};

/// `log Γ(2 + f) = f P(f)` on [-0.75, 0.25], within 2^-29.3 and 2^-60.9.
pub const LGAMMA: Table = Table {
    single: &[
        0x3ed87730, 0x3ea51a66, 0xbd89efef, 0x3ca89a93, 0xbbf222ee, 0x3b3bdef2, 0xba9c1019,
        0x3a3ce070, 0x39754f7b, 0x39ea1433,
    ],
    double: &[
        0x3fdb0ee6072093ce,
        0x3fd4a34cc4a60fa6,
        0xbfb13e001a557614,
        0x3f951322ac7d868a,
        0xbf7e404fc21848b0,
        0x3f67add6ead74da6,
        0xbf538ac5c395baeb,
        0x3f40b36af7e08391,
        0xbf2d3fd3d46ff057,
        0x3f1a127fed7f0746,
        0xbf078e201c369416,
        0x3ef57e8208f44476,
        0xbee3cb0ee7d70bdc,
        0x3ed2bf21ff081b84,
        0xbebe8ea02d60fb35,
        0x3ead22456fcac96d,
        0xbebda89318e5d9d3,
        0xbec66275e6f138ca,
        0xbecbd3952ed38777,
        0xbec0004d4852807a,
        0xbea2dd8c4ca21efe,
    ],
};

/// `log Γ(x) = (x - ½) log x - x + ½ log 2π + P(1 / x²) / x` from 8 on, within 2^-29.3 and 2^-64.6.
pub const STIRLING: Table = Table {
    single: &[0x3daaaaa3, 0xbb350a97],
    double: &[
        0x3fb5555555555555,
        0xbf66c16c16c10eef,
        0x3f4a01a016069005,
        0xbf43813342ece42a,
        0x3f4b921c1d92d707,
        0xbf5ee828bbea0837,
        0x3f746dfd4a03e190,
    ],
};
