package dev.upsum.examples.metering;

import static org.springframework.http.HttpStatus.NOT_FOUND;

import java.math.BigDecimal;
import java.time.ZoneId;
import java.util.Map;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.web.server.ResponseStatusException;

/** The tenants and the price list. No other name is metered, which bounds the keys. */
@ConfigurationProperties("metering")
record Plans(Map<String, Tenant> tenants, Map<String, BigDecimal> prices) {
    static final int PRICE_PLACES = 9;

    record Tenant(ZoneId zone, long quota) {}

    Plans {
        prices.forEach((model, price) -> {
            if (price.signum() < 0 || price.stripTrailingZeros().scale() > PRICE_PLACES) {
                throw new IllegalArgumentException("a price is 0 or more, with at most " + PRICE_PLACES
                        + " places, but that of " + model + " is " + price.toPlainString());
            }
        });
    }

    Meter.Key key(String tenant, String model) {
        find(tenants, "tenant", tenant);
        find(prices, "model", model);
        return new Meter.Key(tenant, model);
    }

    Tenant tenant(String name) {
        return find(tenants, "tenant", name);
    }

    BigDecimal price(String model) {
        return find(prices, "model", model);
    }

    private static <T> T find(Map<String, T> known, String kind, String name) {
        T found = known.get(name);
        if (found == null) {
            throw new ResponseStatusException(NOT_FOUND, "there is no " + kind + " " + name);
        }
        return found;
    }
}
