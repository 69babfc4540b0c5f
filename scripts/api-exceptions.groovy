import japicmp.model.JApiCompatibilityChangeType

// The changes that japicmp takes for breaks, though no user can tell. Each names its class and its reason. Remove them
// when scripts/api-baseline moves past them.

// AbstractAggregator was package-private, so no user could name it. Its public methods are still compared, as the
// synthetic bridges that each aggregator had for them.
jApiClasses.findAll { it.superclass.oldSuperclassName.orElse(null) == 'dev.upsum.AbstractAggregator' }.each {
    it.superclass.compatibilityChanges.removeIf { change ->
        change.type == JApiCompatibilityChangeType.SUPERCLASS_REMOVED
    }
}

// Records inside an interface are public by rule, but these interfaces were package-private, which hid them.
jApiClasses.removeIf { it.fullyQualifiedName ==~ /dev\.upsum\.(KeyForm|KeyShape|StateForm)\$.*/ }

// The baseline lacks this class, so no program uses it. japicmp overlooks that AnyAggregator implements Drainable's methods for it.
jApiClasses.removeIf { it.fullyQualifiedName == 'dev.upsum.CustomTimeSeries' && !it.oldClass.present }

return jApiClasses
