import change from "../../../examples/change.xml";
import order from "../../../examples/order.xml";
import quotes from "../../../examples/quotes.xml";

export const EXAMPLES = new Map(Object.entries({ order, quotes, change }));
