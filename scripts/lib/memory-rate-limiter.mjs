// The package's index loads a limiter for every database; the bundle needs this one alone.
export { default as RateLimiterMemory } from '../../node_modules/rate-limiter-flexible/lib/RateLimiterMemory.js';
