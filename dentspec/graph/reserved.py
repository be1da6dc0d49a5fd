"""The words that may not name a node or a data array, because some target has another use for them."""

_JAGS = """
    var model data in for T I deviance pD popt
    abs acos acosh arccos arccosh arcsin arcsinh arctan arctanh asin asinh atan atanh cloglog cos cosh dim equals exp
    icloglog ifelse ilogit inprod inverse length log logdet logfact loggam logit max mean min order phi pow probit
    prod rank rep round sd sin sinh sort sqrt step sum t tan tanh trunc
"""
# The commands of the `jags` program, whose scripts cannot monitor a node of such a name.
_JAGS_SCRIPT = """
    adapt by cd chain clear coda compile dir exit factories factory initialize inits list load modules monitor
    monitors nchains parameters pwd rng run sampler samplers seed set stem thin to type unload update
"""
_DISTRIBUTIONS = """
    bern beta bin binom cat chisq chisqr constraint dexp dirch dirich exp f flat gamma halfflat hyper interval invgamma
    lnorm logis mnorm mt multi mvt nbinom nchisqr negbin norm nt par pois sum t unif weib weibull wish
"""
_R = """
    if else repeat while function next break TRUE FALSE NULL Inf NaN NA NA_integer_ NA_real_ NA_character_ NA_complex_
    c F pi list return
"""
_NIMBLE = """
    asCol asRow backsolve besselK ceiling chol cube diag expit expm1 floor forwardsolve iprobit lfactorial lgamma
    log1p nimbleFunction pmax pmin seq solve values dexp_nimble dt_nonstandard
"""
_NIMBLE_MEMBERS = """
    blankAns buildDerivs buildNodeFunctions buildNodesList calculate calculateDiff callSuper check checkBasics
    checkConjugacy classEnvironment Cname CobjectInterface compiledModel componentExtptrs copy copyFromModel
    cppCopyTypes cppNames defaultModelValues dll expandNodeNames export extptr extptrCall field finalize
    finalizeInternal getBound getClass getCode getConstants getDependencies getDimension getDistribution getDownstream
    getGraph getLogProb getMaps getModelDef getNodeNames getNodeType getParam getParents getRefClass getSize
    getSymbolTable getVarInfo getVarNames GID_map graph import initFields initialize initialized initializeInfo
    isBinary isData isDataEnv isDataVars isDeterm isDiscrete isEndNode isMixedData isMultivariate isStoch isTruncated
    isUnivariate modelDef mvConf name namedObjects namedObjectsPtr newModel nimbleProject nodeFunctionGeneratorNames
    nodeFunctions nodeGenerators nodes nrow origData origInits plot plotGraph predictiveNodeIDs predictiveRootNodeIDs
    resetData resize Rmodel setData setGraph setInits setModel setModelDef setupDefaultMV setupNodes show simulate
    sizes symTab trace untrace usingMethods varNames vars
"""
_CPP = """
    alignas alignof and and_eq asm auto bitand bitor bool case catch char char8_t char16_t char32_t class co_await
    co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default delete do
    double dynamic_cast enum explicit extern false float friend goto inline int long mutable namespace new noexcept not
    not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires short signed sizeof
    static static_assert static_cast struct switch template this thread_local throw true try typedef typeid typename
    typeof union unsigned using virtual void volatile wchar_t xor xor_eq
"""
_MACROS = """
    BUFSIZ DOMAIN EOF ERROR HUGE HUGE_VAL INFINITY NAN OVERFLOW PI SING UNDERFLOW WARNING NA_REAL NA_INTEGER
    M_E M_PI errno linux stderr stdin stdout unix
"""

RESERVED: frozenset[str] = frozenset(
    " ".join((_JAGS, _JAGS_SCRIPT, _R, _NIMBLE, _NIMBLE_MEMBERS, _CPP, _MACROS)).split()
    + [prefix + name for name in _DISTRIBUTIONS.split() for prefix in "dpqr"]
)
