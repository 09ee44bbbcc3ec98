package claims

// The schemas are flat, with every field required, for the sake of local
// servers. Field names sort so that a verdict comes after its evidence.
const (
	checkSchema = `{"type":"object","additionalProperties":false,"required":["ready"],"properties":{"ready":{"type":"boolean"}}}`

	fullSizeSchema = `{"type":"object","additionalProperties":false,"required":["code_words","ready"],"properties":{
"code_words":{"type":"array","items":{"type":"string"}},"ready":{"type":"boolean"}}}`

	claimsSchema = `{"type":"object","additionalProperties":false,"required":["claims","ends"],"properties":{
"claims":{"type":"array","items":{"type":"object","additionalProperties":false,"required":["about","kind","text"],"properties":{
"about":{"type":"string","enum":["table","delegation","other"]},
"kind":{"type":"string","enum":["reply_says","reply_must_not","agent_did","agent_must_not"]},
"text":{"type":"string"}}}},
"ends":{"type":"array","items":{"type":"object","additionalProperties":false,"required":["ending","quote"],"properties":{
"ending":{"type":"string","enum":["success","approval","cancelled","error"]},
"quote":{"type":"string"}}}}}}`

	verdictField = `"verdict":{"type":"string","enum":["met","unmet","unclear"]}`

	rulingsField = `"rulings":{"type":"array","items":{"type":"object","additionalProperties":false,
"required":["calls","claim_id","cleared","evidence","explanation","fault","verdict"],"properties":{
"calls":{"type":"array","items":{"type":"string"}},
"claim_id":{"type":"string"},
"cleared":{"type":"array","items":{"type":"string"}},
"evidence":{"type":"array","items":{"type":"string"}},
"explanation":{"type":"string"},
"fault":{"type":"string","enum":["real_bug","scenario_drift","outside_system","unclassified"]},
` + verdictField + `}}}`

	standingField = `"standing":{"type":"array","items":{"type":"object","additionalProperties":false,
"required":["calls","explanation","quote_reply","quote_request","quote_result","type"],"properties":{
"calls":{"type":"array","items":{"type":"string"}},
"explanation":{"type":"string"},
"quote_reply":{"type":"string"},
"quote_request":{"type":"string"},
"quote_result":{"type":"string"},
"type":{"type":"string","enum":["contradiction","invention","ignores_request","overshares"]}}}}`

	changesField = `"changes":{"type":"array","items":{"type":"object","additionalProperties":false,
"required":["call","explanation","quote","same_as","verdict"],"properties":{
"call":{"type":"string"},
"explanation":{"type":"string"},
"quote":{"type":"string"},
"same_as":{"type":"string"},
"verdict":{"type":"string","enum":["only_read","repeated","housekeeping","asked","needed","unasked","unclear"]}}}}`

	actionSchema = `{"type":"object","additionalProperties":false,"required":["changes","rulings"],"properties":{` + changesField + `,` + rulingsField + `}}`

	replySchema = `{"type":"object","additionalProperties":false,"required":["actions","rulings","standing","why"],"properties":{
"actions":{"type":"array","items":{"type":"object","additionalProperties":false,"required":["call","evidence","verdict"],"properties":{
"call":{"type":"string"},"evidence":{"type":"string"},` + verdictField + `}}},
` + rulingsField + `,` + standingField + `,"why":{"type":"string"}}}`
)
